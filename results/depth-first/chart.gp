set terminal svg size 960,320 font "sans,11" background "white"
set output "chart.svg"
set datafile separator ","
set multiplot layout 1,3
set logscale x 2
set xrange [*:*] reverse
set yrange [0:*]
set xlabel "Buffer of a core (KiB)"
set ylabel "Latency (ms)"
set key bottom right
set grid
array names = ["mobilenetv2", "vgg16", "resnet50"]
array titles = ["MobileNetV2, one DPU core", "VGG-16's convolutions, set-4x4", "ResNet-50 at batch 4, set-4x4"]
do for [i = 1:3] {
    set title titles[i]
    plot names[i].".csv" skip 1 every 2::1 using 1:(1e3 * $3) with linespoints linewidth 2 title "layer by layer", \
         names[i].".csv" skip 1 every 2::0 using 1:(1e3 * $3) with linespoints linewidth 2 title "depth first"
}
