# To redraw, run `gnuplot chart.gp` in this folder.
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set output "chart.svg"
set title "MARS against H2H on two models at five bandwidths"
set key outside right top reverse Left
array category[5]
category[1] = "1 Gbps"
category[2] = "1.2 Gbps"
category[3] = "2 Gbps"
category[4] = "4 Gbps"
category[5] = "10 Gbps"
set xrange [0.4:5.6]
set xtics nomirror scale 0
set ylabel "Reduction in latency (%)"
set yrange [*<0:0<*]
set ytics nomirror
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
set border 3
plot "chart.dat" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle, \
     "chart.dat" using 1:2 with linespoints linewidth 2 linecolor rgb "#0072B2" title "casia-surf: mars", \
     "chart.dat" using 1:3 with linespoints linewidth 2 linecolor rgb "#E69F00" title "casia-surf: mars without feedback", \
     "chart.dat" using 1:4 with linespoints linewidth 2 linecolor rgb "#009E73" title "casia-surf: best", \
     "chart.dat" using 1:5 with linespoints linewidth 2 linecolor rgb "#56B4E9" title "facebagnet: mars", \
     "chart.dat" using 1:6 with linespoints linewidth 2 linecolor rgb "#D55E00" title "facebagnet: mars without feedback", \
     "chart.dat" using 1:7 with linespoints linewidth 2 linecolor rgb "#CC79A7" title "facebagnet: best", \
     59.4 with lines dashtype 2 linewidth 2 linecolor "black" title "published mean, 59.4%"
