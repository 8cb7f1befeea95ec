# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "How the reduction depends on the assumed parameters"
set ylabel "Reduction in latency (%)"
set xrange [0.4:16.6]
set xtics nomirror scale 0 ("as assumed" 1, \
    "links 2 Gbps" 2, \
    "links 32 Gbps" 3, \
    "links 128 Gbps" 4, \
    "host 0.5 Gbps" 5, \
    "host 8 Gbps" 6, \
    "all links 128 Gbps" 7, \
    "latency 0 us" 8, \
    "latency 50 us" 9, \
    "DRAM 4 GB/s" 10, \
    "DRAM 64 GB/s" 11, \
    "no fusing" 12, \
    "vector width 16" 13, \
    "vector width 256" 14, \
    "designs halved" 15, \
    "designs doubled" 16)
set xtics rotate by 40 right
set lmargin 18
set yrange [0.000000000e+00:8.893182468e+01]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 1
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + 0 * bar):2 with boxes linecolor rgb "#0072B2" title "mars"
