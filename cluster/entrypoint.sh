#!/bin/sh
# numba will not even read a cache that it cannot write to, and the image's own is read-only.
set -e
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$GIA_KERNELS/." "$NUMBA_CACHE_DIR"
exec "$@"
