#!/bin/sh
# The image's own cache is read-only. Kernels that it lacks are stored beside this copy.
set -e
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$GIA_KERNELS/." "$NUMBA_CACHE_DIR"
exec "$@"
