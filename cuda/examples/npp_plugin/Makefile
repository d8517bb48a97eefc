# Copy this folder anywhere and run make. It needs cupost's header, and the CUDA toolkit with NPP.
CUDA_HOME ?= /usr/local/cuda
CFLAGS ?= -O2 -Wall -Wextra
CUPOST_CFLAGS ?= $(shell pkg-config --cflags cupost)

libmedian.so: median.c
	$(CC) $(CFLAGS) -shared -fPIC $(CUPOST_CFLAGS) -isystem $(CUDA_HOME)/include -o $@ $< \
	  $(LDFLAGS) -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lnppif -lnppidei -lnppc -lcudart
