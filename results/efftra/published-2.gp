# To redraw, run `gnuplot published-2.gp` in this folder.
set output "published-2.svg"
set encoding utf8
set terminal svg size 960,398 font "sans,16" noenhanced background "white"
$dots << END
1.43244 0.764
1.00912 0.792
1.01677 0.819
2.49559 0.847
1.02652 0.875
1.03754 0.903
4.17903 0.931
1.53675 0.958
1.07652 0.986
1.43244 1.014
1.00912 1.042
1.01677 1.069
1.76051 1.097
1.88317 1.125
1.07028 1.153
2.236 1.181
3.43124 1.208
1.12546 1.236
1.43244 1.764
1.00912 1.792
1.01677 1.819
2.522 1.847
1.02652 1.875
1.03754 1.903
4.28972 1.931
1.53675 1.958
1.07652 1.986
1.43244 2.014
1.00912 2.042
1.01677 2.069
7.75407 2.097
2.90713 2.125
1.07028 2.153
10.4816 2.181
5.37321 2.208
1.12546 2.236
1.64483 2.764
1.01827 2.792
1.01261 2.819
2.68326 2.847
1.17024 2.875
1.02715 2.903
3.95928 2.931
2.03654 2.958
1.05162 2.986
1.64483 3.014
1.01827 3.042
1.01261 3.069
1.52063 3.097
1.82139 3.125
1.06489 3.153
2.13107 3.181
2.60936 3.208
1.11965 3.236
1.64483 3.764
1.01827 3.792
1.01261 3.819
2.7711 3.847
1.17024 3.875
1.02715 3.903
4.19465 3.931
2.03654 3.958
1.05162 3.986
1.64483 4.014
1.01827 4.042
1.01261 4.069
6.81068 4.097
3.96132 4.125
1.06489 4.153
10.1801 4.181
5.86766 4.208
1.11965 4.236
END
set arrow from first 1.78, graph 0 to first 1.78, graph 1 nohead front dashtype 2 linewidth 2
set label "published largest, 1.78x" at first 1.78, graph 1 offset 0,0.8 center
set xlabel "Speed-up"
set yrange [0.4:4.6]
set ytics nomirror scale 0 ("Roofline, against data" 1, \
    "Roofline, against data on all" 2, \
    "Calibrated V100, against data" 3, \
    "Calibrated V100, against data on all" 4)
set yrange [4.6:0.4]
set xrange [0.000000000e+00:1.100567308e+01]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-2.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our largest", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
