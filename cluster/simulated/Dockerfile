# From the folder of your build, once the image gia-dist exists:
#   docker build -f path/to/cluster/simulated/Dockerfile -t gia-simulator .
FROM gia-dist

# It must run as user 10001, and write only to /tmp. Install its runtime here, if it needs one.
COPY . /opt/simulator/
ENV PATH=/opt/simulator:$PATH
