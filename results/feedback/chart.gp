# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "The best search with simulator feedback, against the same search on the estimate alone"
set ylabel "Reduction in latency (%)"
set xrange [0.4:3.6]
set xtics nomirror scale 0 ("facebagnet, 1 Gbps" 1, \
    "facebagnet, 4 Gbps" 2, \
    "casia-surf, 4 Gbps" 3)
set yrange [0.000000000e+00:7.295846039e+00]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 1
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + 0 * bar):2 with boxes linecolor rgb "#0072B2" title "best"
