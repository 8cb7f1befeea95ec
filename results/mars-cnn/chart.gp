# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "MARS against its baseline on five networks"
set ylabel "Reduction in latency (%)"
set xrange [0.4:10.6]
set xtics nomirror scale 0 ("alexnet, whole" 1, \
    "vgg16, whole" 2, \
    "resnet34, whole" 3, \
    "resnet101, whole" 4, \
    "wrn-50-2, whole" 5, \
    "alexnet, convolutions only" 6, \
    "vgg16, convolutions only" 7, \
    "resnet34, convolutions only" 8, \
    "resnet101, convolutions only" 9, \
    "wrn-50-2, convolutions only" 10)
set xtics rotate by 40 right
set lmargin 18
set yrange [0.000000000e+00:7.755398959e+01]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 3
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + -1 * bar):2 with boxes linecolor rgb "#0072B2" title "mars", \
     "chart.dat" using ($1 + 0 * bar):3 with boxes linecolor rgb "#E69F00" title "mars without feedback", \
     "chart.dat" using ($1 + 1 * bar):4 with boxes linecolor rgb "#009E73" title "best", \
     32.2 with lines dashtype 2 linewidth 2 linecolor "black" title "published mean, 32.2%"
