# To redraw, run `gnuplot chart.gp` in this folder.
set output "chart.svg"
set encoding utf8
set terminal svg size 960,560 font "sans,13" noenhanced background "white"
set title "MARS against its baseline, under each convention"
set ylabel "Reduction in latency (%)"
set xrange [0.4:6.6]
set xtics nomirror scale 0 ("charged, spanning" 1, \
    "charged, in groups" 2, \
    "free reshards, spanning" 3, \
    "free reshards, in groups" 4, \
    "both free, spanning" 5, \
    "both free, in groups" 6)
set xtics rotate by 40 right
set lmargin 18
set yrange [-1.327514593e+01:7.100615379e+01]
set format "%g"
set tics nomirror
set border 3
set key outside right top reverse Left
set grid ytics linetype 1 linecolor rgb "#e0e0e0"
bar = 0.8 / 2
set boxwidth bar
set style fill solid noborder
plot "chart.dat" using ($1 + -0.5 * bar):2 with boxes linecolor rgb "#0072B2" title "mars", \
     "chart.dat" using ($1 + 0.5 * bar):3 with boxes linecolor rgb "#E69F00" title "mars in the full model", \
     32.2 with lines dashtype 2 linewidth 2 linecolor "black" title "published mean, 32.2%", \
     34.3 with lines dashtype 3 linewidth 2 linecolor "black" title "published mean, 34.3%"
