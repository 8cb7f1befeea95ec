# To redraw, run `gnuplot published-1.gp` in this folder.
set output "published-1.svg"
set encoding utf8
set terminal svg size 960,274 font "sans,16" noenhanced background "white"
$dots << END
39.2035 0.758
37.6836 0.775
31.8109 0.792
26.8419 0.808
12.1926 0.825
53.7911 0.842
52.365 0.858
47.474 0.875
31.2342 0.892
22.6342 0.908
38.5634 0.925
48.0576 0.942
31.7413 0.958
38.9427 0.975
15.76 0.992
32.0212 1.008
29.1496 1.025
21.4396 1.042
11.5067 1.058
3.98725 1.075
76.3237 1.092
73.2096 1.108
62.9182 1.125
46.4997 1.142
26.2146 1.158
0.0019114 1.175
0.00159288 1.192
0.000955778 1.208
0.000477908 1.225
0.000191168 1.242
50.0042 1.758
48.4857 1.775
42.5854 1.792
36.3081 1.808
19.5546 1.825
68.9322 1.842
67.6637 1.858
63.1031 1.875
48.5183 1.892
35.9001 1.908
60.4958 1.925
66.4681 1.942
55.1568 1.958
58.63 1.975
39.5604 1.992
84.7597 2.008
82.9346 2.025
76.3567 2.042
63.1477 2.058
41.4496 2.075
88.0307 2.092
86.1806 2.108
79.4913 2.125
66.5553 2.142
44.8567 2.158
9.21849 2.175
7.80212 2.192
4.83229 2.208
2.47605 2.225
1.00538 2.242
END
set arrow from first 15, graph 0 to first 15, graph 1 nohead front dashtype 2 linewidth 2
set label "published smallest, 15.0%" at first 15, graph 1 offset 0,0.8 center
set xlabel "Reduction in latency (%)"
set yrange [0.4:2.6]
set ytics nomirror scale 0 ("against step 2" 1, \
    "against step 1" 2)
set yrange [2.6:0.4]
set xrange [0.000000000e+00:9.243224768e+01]
set xtics nomirror
set border 3
set grid xtics linetype 1 linecolor rgb "#e0e0e0"
set tmargin 2
set key at screen 0.01, screen 0.01 left bottom horizontal maxcols 2 reverse Left samplen 2
plot "published-1.dat" using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "#9ecae1" title "our smallest", \
     $dots with points pointtype 7 pointsize 0.45 linecolor rgb "#08306b" title "one row"
