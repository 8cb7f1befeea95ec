# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "EffTra against GPipe and data parallelism on 4, 8 and 16 GPUs"
set ylabel "Speed-up"
set xrange [0.4:18.6]
set xtics nomirror scale 0 ("alexnet, pcie x4" 1, \
    "vgg16, pcie x4" 2, \
    "resnet50, pcie x4" 3, \
    "alexnet, pcie x8" 4, \
    "vgg16, pcie x8" 5, \
    "resnet50, pcie x8" 6, \
    "alexnet, pcie x16" 7, \
    "vgg16, pcie x16" 8, \
    "resnet50, pcie x16" 9, \
    "alexnet, ethernet x4" 10, \
    "vgg16, ethernet x4" 11, \
    "resnet50, ethernet x4" 12, \
    "alexnet, ethernet x8" 13, \
    "vgg16, ethernet x8" 14, \
    "resnet50, ethernet x8" 15, \
    "alexnet, ethernet x16" 16, \
    "vgg16, ethernet x16" 17, \
    "resnet50, ethernet x16" 18)
set xtics rotate by 40 right
set lmargin 18
set yrange [0.000000000e+00:5.556073442e+00]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 4
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + -1.5 * bar):2 with boxes linecolor rgb "#0072B2" title "efftra against gpipe", \
     "chart.dat" using ($1 + -0.5 * bar):3 with boxes linecolor rgb "#E69F00" title "efftra against data", \
     "chart.dat" using ($1 + 0.5 * bar):4 with boxes linecolor rgb "#009E73" title "best against gpipe", \
     "chart.dat" using ($1 + 1.5 * bar):5 with boxes linecolor rgb "#56B4E9" title "best against data", \
     2 with lines dashtype 2 linewidth 2 linecolor "black" title "published largest, 2.00x", \
     1.78 with lines dashtype 3 linewidth 2 linecolor "black" title "published largest, 1.78x"
