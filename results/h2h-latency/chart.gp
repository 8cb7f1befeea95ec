# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "H2H against mapping by computation alone, in latency"
set ylabel "Reduction in latency (%)"
set xrange [0.4:5.6]
set xtics nomirror scale 0 ("1 Gbps" 1, \
    "1.2 Gbps" 2, \
    "2 Gbps" 3, \
    "4 Gbps" 4, \
    "10 Gbps" 5)
set yrange [0.000000000e+00:8.013988733e+01]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
plot "chart.dat" using 1:($2) with linespoints linewidth 2 pointtype 7 pointsize 0.7 linecolor rgb "#0072B2" title "vlocnet: h2h against step 2", \
     "chart.dat" using 1:($3) with linespoints linewidth 2 pointtype 5 pointsize 0.7 linecolor rgb "#E69F00" title "casia-surf: h2h against step 2", \
     "chart.dat" using 1:($4) with linespoints linewidth 2 pointtype 9 pointsize 0.7 linecolor rgb "#009E73" title "vfs: h2h against step 2", \
     "chart.dat" using 1:($5) with linespoints linewidth 2 pointtype 13 pointsize 0.7 linecolor rgb "#56B4E9" title "facebag: h2h against step 2", \
     "chart.dat" using 1:($6) with linespoints linewidth 2 pointtype 11 pointsize 0.7 linecolor rgb "#D55E00" title "cnn-lstm: h2h against step 2", \
     "chart.dat" using 1:($7) with linespoints linewidth 2 pointtype 7 pointsize 0.7 linecolor rgb "#CC79A7" title "mocap: h2h against step 2", \
     15 with lines dashtype 2 linewidth 2 linecolor "black" title "published smallest, 15.0%", \
     74 with lines dashtype 3 linewidth 2 linecolor "black" title "published largest, 74.0%"
