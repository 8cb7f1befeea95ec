# To redraw, run `gnuplot chart.gp` in this folder.
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set output "chart.svg"
set title "What each part of MARS is worth"
set key outside right top reverse Left
array category[5]
category[1] = "alexnet"
category[2] = "vgg16"
category[3] = "resnet34"
category[4] = "resnet101"
category[5] = "wrn-50-2"
set xrange [0.4:5.6]
set xtics nomirror scale 0
set ylabel "Reduction in latency (%)"
set yrange [*<0:0<*]
set ytics nomirror
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
set border 3
bar = 0.8 / 7
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle, \
     "chart.dat" using ($1 + -3 * bar):2 with boxes linecolor rgb "#0072B2" title "mars", \
     "chart.dat" using ($1 + -2 * bar):3 with boxes linecolor rgb "#E69F00" title "designs alone", \
     "chart.dat" using ($1 + -1 * bar):4 with boxes linecolor rgb "#009E73" title "sharding alone", \
     "chart.dat" using ($1 + 0 * bar):5 with boxes linecolor rgb "#56B4E9" title "no ss", \
     "chart.dat" using ($1 + 1 * bar):6 with boxes linecolor rgb "#D55E00" title "no overlap", \
     "chart.dat" using ($1 + 2 * bar):7 with boxes linecolor rgb "#CC79A7" title "no contention", \
     "chart.dat" using ($1 + 3 * bar):8 with boxes linecolor rgb "#F0E442" title "no feedback"
