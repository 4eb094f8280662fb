# From the repository's root: docker build -f cluster/Dockerfile -t gia-dist .
FROM python:3.11-slim-bookworm

COPY cluster/requirements.txt /opt/gia/requirements.txt
RUN pip install --no-cache-dir --no-deps -r /opt/gia/requirements.txt

COPY pyproject.toml README.md /opt/gia/source/
COPY gia_dist /opt/gia/source/gia_dist
RUN pip install --no-cache-dir --no-deps /opt/gia/source && pip check && rm -r /opt/gia/source

# Kernels are stored by CPU, so those compiled for the builder's would miss on other nodes.
# This level needs AVX2. On Arm, build with --build-arg CPU=generic.
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES="" GIA_KERNELS=/opt/gia/kernels
COPY cluster/compile_kernels.py cluster/entrypoint.sh /opt/gia/
RUN NUMBA_CACHE_DIR=$GIA_KERNELS python /opt/gia/compile_kernels.py && chmod -R a+rX /opt/gia

# Nothing but /tmp is written to. The cores go to Dask's threads, not to the libraries'.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/kernels PYTHONUNBUFFERED=1 \
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# With Dask's own allocator settings, a worker pages in every temporary array anew.
ENV MALLOC_TRIM_THRESHOLD_=128000000 MALLOC_MMAP_THRESHOLD_=32000000
RUN useradd --uid 10001 --home-dir /tmp --no-create-home gia
USER 10001
WORKDIR /tmp
ENTRYPOINT ["sh", "/opt/gia/entrypoint.sh"]
CMD ["gia", "--help"]
