# To redraw, run `gnuplot chart.gp` in this folder.
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set output "chart.svg"
set title "The best search with simulator feedback, against the same search on the estimate alone"
set key outside right top reverse Left
array category[3]
category[1] = "facebagnet, 1 Gbps"
category[2] = "facebagnet, 4 Gbps"
category[3] = "casia-surf, 4 Gbps"
set xrange [0.4:3.6]
set xtics nomirror scale 0
set ylabel "Reduction in latency (%)"
set yrange [*<0:0<*]
set ytics nomirror
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
set border 3
bar = 0.8 / 1
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle, \
     "chart.dat" using ($1 + 0 * bar):2 with boxes linecolor rgb "#0072B2" title "best"
