<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="3" failures="1" errors="1" skipped="1">
<testsuite name="gia catalogue" tests="3" failures="1" errors="1" skipped="1">
<testcase classname="gia" name="coin" time="0.057">
<skipped message="inconclusive: RTP could be off by 30 points, and the margin is 2 points; about 400,000 spins a run would settle it"/>
<system-out>inconclusive: RTP could be off by 30 points, and the margin is 2 points; about 400,000 spins a run would settle it</system-out>
</testcase>
<testcase classname="gia" name="dice" time="0.092">
<failure message="changed: after 4 or more wins in a row, the hit rate was 90.8% against 57.2% otherwise; in the baseline, 46.8% against 47.7%"/>
<system-out>changed: after 4 or more wins in a row, the hit rate was 90.8% against 57.2% otherwise; in the baseline, 46.8% against 47.7%</system-out>
</testcase>
<testcase classname="gia" name="new" time="0.000">
<error message="error: The folder of baselines has no run of this name."/>
<system-out>error: The folder of baselines has no run of this name.</system-out>
</testcase>
</testsuite>
</testsuites>
