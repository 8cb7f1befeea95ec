# To redraw, run `gnuplot chart.gp` in this folder.
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set output "chart.svg"
set title "EffTra against GPipe and data parallelism on 4, 8 and 16 GPUs"
set key outside right top reverse Left
array category[18]
category[1] = "alexnet, pcie x4"
category[2] = "vgg16, pcie x4"
category[3] = "resnet50, pcie x4"
category[4] = "alexnet, pcie x8"
category[5] = "vgg16, pcie x8"
category[6] = "resnet50, pcie x8"
category[7] = "alexnet, pcie x16"
category[8] = "vgg16, pcie x16"
category[9] = "resnet50, pcie x16"
category[10] = "alexnet, ethernet x4"
category[11] = "vgg16, ethernet x4"
category[12] = "resnet50, ethernet x4"
category[13] = "alexnet, ethernet x8"
category[14] = "vgg16, ethernet x8"
category[15] = "resnet50, ethernet x8"
category[16] = "alexnet, ethernet x16"
category[17] = "vgg16, ethernet x16"
category[18] = "resnet50, ethernet x16"
set xrange [0.4:18.6]
set xtics nomirror scale 0 rotate by 40 right
set lmargin 18
set ylabel "Speed-up"
set yrange [*<0:0<*]
set ytics nomirror
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
set border 3
bar = 0.8 / 4
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle, \
     "chart.dat" using ($1 + -1.5 * bar):2 with boxes linecolor rgb "#0072B2" title "efftra against gpipe", \
     "chart.dat" using ($1 + -0.5 * bar):3 with boxes linecolor rgb "#E69F00" title "efftra against data", \
     "chart.dat" using ($1 + 0.5 * bar):4 with boxes linecolor rgb "#009E73" title "best against gpipe", \
     "chart.dat" using ($1 + 1.5 * bar):5 with boxes linecolor rgb "#56B4E9" title "best against data", \
     2 with lines dashtype 2 linewidth 2 linecolor "black" title "published largest, 2.00x", \
     1.78 with lines dashtype 3 linewidth 2 linecolor "black" title "published largest, 1.78x"
