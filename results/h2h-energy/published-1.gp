# To redraw, run `gnuplot published-1.gp` in this folder.
set output "published-1.svg"
set encoding utf8
set terminal svg size 960,274 font "sans,16" noenhanced background "white"
$dots << END
54.6604 0.758
53.0521 0.775
42.1173 0.792
32.7773 0.808
17.8754 0.825
57.3046 0.842
56.1319 0.858
53.189 0.875
41.3606 0.892
30.4224 0.908
47.7833 0.925
50.0946 0.942
29.0397 0.958
32.5312 0.975
17.7276 0.992
47.5484 1.008
44.9355 1.025
36.7688 1.042
24.1728 1.058
8.73718 1.075
61.9577 1.092
59.0536 1.108
49.8696 1.125
33.5977 1.142
17.819 1.158
2.31932 1.175
1.94994 1.192
1.19113 1.208
0.603756 1.225
0.243512 1.242
61.3233 1.758
59.7881 1.775
49.7043 1.792
40.0228 1.808
23.6491 1.825
63.2889 1.842
62.1609 1.858
59.1575 1.875
47.6931 1.892
35.5721 1.908
65.4009 1.925
66.6648 1.942
51.539 1.958
51.3429 1.975
34.5216 1.992
80.6124 2.008
78.9432 2.025
72.892 2.042
60.6533 2.058
38.5327 2.075
83.2065 2.092
81.4019 2.108
74.9393 2.125
61.0563 2.142
40.1862 2.158
15.4795 2.175
13.2996 2.192
8.5073 2.208
4.47557 2.225
1.84808 2.242
END
set arrow from first 23, graph 0 to first 23, graph 1 nohead front dashtype 2 linewidth 2
set label "published smallest, 23.0%" at first 23, graph 1 offset 0,0.8 center
set xlabel "Reduction in energy (%)"
set yrange [0.4:2.6]
set ytics nomirror scale 0 ("against step 2" 1, \
    "against step 1" 2)
set yrange [2.6:0.4]
set xrange [0.000000000e+00:8.736681984e+01]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-1.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our smallest", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
