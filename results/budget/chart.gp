set terminal svg size 800,340 font "sans,11" background "white"
set output "chart.svg"
set datafile separator ","
set multiplot layout 1,2
set logscale xy
set xrange [16:600]
set xtics (20, 40, 80, 160, 320, 480)
set xlabel "Limit on cost"
set ylabel "Latency (ms)"
set grid
array names = ["mobilenetv2", "resnet50"]
array titles = ["MobileNetV2", "ResNet-50"]
do for [i = 1:2] {
    set title titles[i]
    plot names[i].".csv" skip 1 using 1:(1e3 * $4) with linespoints linewidth 2 title "one design", \
         names[i].".csv" skip 1 using 1:(1e3 * $3) with linespoints linewidth 2 title "any mix"
}
