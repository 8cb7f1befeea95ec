# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "MARS against H2H on two models at five bandwidths"
set ylabel "Reduction in latency (%)"
set xrange [0.4:5.6]
set xtics nomirror scale 0 ("1 Gbps" 1, \
    "1.2 Gbps" 2, \
    "2 Gbps" 3, \
    "4 Gbps" 4, \
    "10 Gbps" 5)
set yrange [0.000000000e+00:6.615000000e+01]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
plot "chart.dat" using 1:($2) with linespoints linewidth 2 pointtype 7 pointsize 0.7 linecolor rgb "#0072B2" title "casia-surf: mars against h2h", \
     "chart.dat" using 1:($3) with linespoints linewidth 2 pointtype 5 pointsize 0.7 linecolor rgb "#E69F00" title "facebag: mars against h2h", \
     59.4 with lines dashtype 2 linewidth 2 linecolor "black" title "published mean, 59.4%", \
     63 with lines dashtype 3 linewidth 2 linecolor "black" title "published mean, 63.0%"
