# To redraw, run `gnuplot chart.gp` in this folder.
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set output "chart.svg"
set title "MARS against its baseline on five networks"
set key outside right top reverse Left
array category[10]
category[1] = "alexnet, whole"
category[2] = "vgg16, whole"
category[3] = "resnet34, whole"
category[4] = "resnet101, whole"
category[5] = "wrn-50-2, whole"
category[6] = "alexnet, convolutions only"
category[7] = "vgg16, convolutions only"
category[8] = "resnet34, convolutions only"
category[9] = "resnet101, convolutions only"
category[10] = "wrn-50-2, convolutions only"
set xrange [0.4:10.6]
set xtics nomirror scale 0 rotate by 40 right
set lmargin 18
set ylabel "Reduction in latency (%)"
set yrange [*<0:0<*]
set ytics nomirror
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
set border 3
bar = 0.8 / 3
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle, \
     "chart.dat" using ($1 + -1 * bar):2 with boxes linecolor rgb "#0072B2" title "mars", \
     "chart.dat" using ($1 + 0 * bar):3 with boxes linecolor rgb "#E69F00" title "mars without feedback", \
     "chart.dat" using ($1 + 1 * bar):4 with boxes linecolor rgb "#009E73" title "best", \
     32.2 with lines dashtype 2 linewidth 2 linecolor "black" title "published mean, 32.2%"
