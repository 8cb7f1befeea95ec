# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "What each part of MARS is worth"
set ylabel "Reduction in latency (%)"
set xrange [0.4:5.6]
set xtics nomirror scale 0 ("alexnet" 1, \
    "vgg16" 2, \
    "resnet34" 3, \
    "resnet101" 4, \
    "wrn-50-2" 5)
set yrange [0.000000000e+00:7.415390014e+01]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 7
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + -3 * bar):2 with boxes linecolor rgb "#0072B2" title "mars", \
     "chart.dat" using ($1 + -2 * bar):3 with boxes linecolor rgb "#E69F00" title "designs alone", \
     "chart.dat" using ($1 + -1 * bar):4 with boxes linecolor rgb "#009E73" title "sharding alone", \
     "chart.dat" using ($1 + 0 * bar):5 with boxes linecolor rgb "#56B4E9" title "no ss", \
     "chart.dat" using ($1 + 1 * bar):6 with boxes linecolor rgb "#D55E00" title "no overlap", \
     "chart.dat" using ($1 + 2 * bar):7 with boxes linecolor rgb "#CC79A7" title "no contention", \
     "chart.dat" using ($1 + 3 * bar):8 with boxes linecolor rgb "#F0E442" title "no feedback"
