# The grader builds with this file, whatever you change in your copy.
NVCC ?= nvcc

merge: main.o merge.o
	$(NVCC) -o $@ $^

main.o: main.cpp merge.h
	$(NVCC) -O2 -c $< -o $@

merge.o: merge.cu merge.h
	$(NVCC) -O2 -c $< -o $@

clean:
	rm -f merge *.o
