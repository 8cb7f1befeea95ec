# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "EffTra against GPipe and data parallelism on 4, 8 and 16 GPUs"
set ylabel "Speed-up"
set xrange [0.4:13.6]
set xtics nomirror scale 0 ("pcie x4" 1, \
    "pcie x8" 2, \
    "pcie x16" 3, \
    "ethernet x4" 4, \
    "ethernet x8" 5, \
    "ethernet x16" 6, \
    "pcie x4, v100" 7, \
    "pcie x8, v100" 8, \
    "pcie x16, v100" 9, \
    "ethernet x4, v100" 10, \
    "ethernet x8, v100" 11, \
    "ethernet x16, v100" 12, \
    "all" 13)
set xtics rotate by 40 right
set lmargin 18
set yrange [0.000000000e+00:6.447281303e+00]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 6
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + -2.5 * bar):2 with boxes linecolor rgb "#0072B2" title "efftra against gpipe", \
     "chart.dat" using ($1 + -1.5 * bar):3 with boxes linecolor rgb "#E69F00" title "efftra against data", \
     "chart.dat" using ($1 + -0.5 * bar):4 with boxes linecolor rgb "#009E73" title "efftra against data on all", \
     "chart.dat" using ($1 + 0.5 * bar):5 with boxes linecolor rgb "#56B4E9" title "best against gpipe", \
     "chart.dat" using ($1 + 1.5 * bar):6 with boxes linecolor rgb "#D55E00" title "best against data", \
     "chart.dat" using ($1 + 2.5 * bar):7 with boxes linecolor rgb "#CC79A7" title "best against data on all", \
     2 with lines dashtype 2 linewidth 2 linecolor "black" title "published largest, 2.00x", \
     1.78 with lines dashtype 3 linewidth 2 linecolor "black" title "published largest, 1.78x"
