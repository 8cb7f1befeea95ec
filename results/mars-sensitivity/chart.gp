# To redraw, run `gnuplot chart.gp` in this folder.
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set output "chart.svg"
set title "How the reduction depends on the assumed parameters"
set key outside right top reverse Left
array category[16]
category[1] = "as assumed"
category[2] = "links 2 Gbps"
category[3] = "links 32 Gbps"
category[4] = "links 128 Gbps"
category[5] = "host 0.5 Gbps"
category[6] = "host 8 Gbps"
category[7] = "all links 128 Gbps"
category[8] = "latency 0 us"
category[9] = "latency 50 us"
category[10] = "DRAM 4 GB/s"
category[11] = "DRAM 64 GB/s"
category[12] = "no fusing"
category[13] = "vector width 16"
category[14] = "vector width 256"
category[15] = "designs halved"
category[16] = "designs doubled"
set xrange [0.4:16.6]
set xtics nomirror scale 0 rotate by 40 right
set lmargin 18
set ylabel "Reduction in latency (%)"
set yrange [*<0:0<*]
set ytics nomirror
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
set border 3
bar = 0.8 / 1
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle, \
     "chart.dat" using ($1 + 0 * bar):2 with boxes linecolor rgb "#0072B2" title "mars"
