#ifndef WARPGRADE_PROTOCOL_CALLS_H
#define WARPGRADE_PROTOCOL_CALLS_H

// Every request that the stand-in can make: its name, the server's handler, and its traits. A new runtime
// call is a row here and a definition in runtime/standin/.

enum call_trait {
    INTERNAL = 1,   // no call of the program's, so it is not counted
    FAULTPROOF = 2, // works after a kernel has faulted
    STREAMED = 4,   // `stream` names the stream, or graph, that it works on
    BLOCKING = 8,   // returns only when its work is done
    NOTED = 16,     // the stand-in has answered it, so it is counted and gets no reply
};

#define OWN (INTERNAL | FAULTPROOF)

#define CALLS(X)                                                                   \
    X(wait, queue_wait, OWN)                                                       \
    X(idle, queue_idle, OWN)                                                       \
    X(callback_done, queue_callback_done, OWN)                                     \
    X(touch, host_touch, OWN)                                                      \
    X(crash, host_crash, OWN)                                                      \
    X(exit, device_exit, OWN)                                                      \
    X(unsupported, device_unsupported, OWN)                                        \
    X(find_kernel, kernel_find, OWN)                                               \
    X(find_variable, variable_find, OWN)                                           \
    X(find_profile, device_profile, OWN)                                           \
    X(launch, launch_plain, INTERNAL | STREAMED)                                   \
    X(link_nodes, graph_link, INTERNAL)                                            \
    X(draft_graph, graph_create, INTERNAL)                                         \
    X(replace_node, graph_replace_node, INTERNAL)                                  \
                                                                                   \
    X(cudaGetLastError, device_accept, NOTED)                                      \
    X(cudaPeekAtLastError, device_accept, NOTED)                                   \
    X(cudaGetErrorName, device_accept, NOTED)                                      \
    X(cudaGetErrorString, device_accept, NOTED)                                    \
    X(cudaGetDevice, device_accept, NOTED)                                         \
    X(cudaSetDevice, device_accept, NOTED)                                         \
    X(cudaInitDevice, device_accept, NOTED)                                        \
    X(cudaChooseDevice, device_accept, NOTED)                                      \
    X(cudaSetValidDevices, device_accept, NOTED)                                   \
    X(cudaGetDeviceCount, device_accept, NOTED)                                    \
    X(cudaGetDeviceProperties, device_accept, NOTED)                               \
    X(cudaDeviceGetAttribute, device_accept, NOTED)                                \
    X(cudaGetDeviceFlags, device_accept, NOTED)                                    \
    X(cudaSetDeviceFlags, device_accept, NOTED)                                    \
    X(cudaDriverGetVersion, device_accept, NOTED)                                  \
    X(cudaRuntimeGetVersion, device_accept, NOTED)                                 \
    X(cudaDeviceGetPCIBusId, device_accept, NOTED)                                 \
    X(cudaDeviceGetByPCIBusId, device_accept, NOTED)                               \
    X(cudaDeviceGetCacheConfig, device_accept, NOTED)                              \
    X(cudaDeviceSetCacheConfig, device_accept, NOTED)                              \
    X(cudaDeviceGetSharedMemConfig, device_accept, NOTED)                          \
    X(cudaDeviceSetSharedMemConfig, device_accept, NOTED)                          \
    X(cudaDeviceGetStreamPriorityRange, device_accept, NOTED)                      \
    X(cudaDeviceCanAccessPeer, device_accept, NOTED)                               \
    X(cudaDeviceEnablePeerAccess, device_accept, NOTED)                            \
    X(cudaDeviceDisablePeerAccess, device_accept, NOTED)                           \
    X(cudaCtxResetPersistingL2Cache, device_accept, NOTED)                         \
    X(cudaProfilerStart, device_accept, NOTED)                                     \
    X(cudaProfilerStop, device_accept, NOTED)                                      \
    X(cudaDeviceSynchronize, device_synchronize, BLOCKING)                         \
    X(cudaDeviceReset, device_reset, FAULTPROOF | BLOCKING)                        \
    X(cudaDeviceGetLimit, device_get_limit, 0)                                     \
    X(cudaDeviceSetLimit, device_set_limit, 0)                                     \
                                                                                   \
    X(cudaMalloc, allocate_device, 0)                                              \
    X(cudaMallocPitch, allocate_device, 0)                                         \
    X(cudaMalloc3D, allocate_device, 0)                                            \
    X(cudaMallocManaged, allocate_managed, 0)                                      \
    X(cudaMallocHost, allocate_pinned, 0)                                          \
    X(cudaHostAlloc, allocate_pinned, 0)                                           \
    X(cudaMallocAsync, allocate_in_stream, STREAMED)                               \
    X(cudaMallocFromPoolAsync, allocate_in_stream, STREAMED)                       \
    X(cudaFree, free_device, BLOCKING)                                             \
    X(cudaFreeHost, free_pinned, BLOCKING)                                         \
    X(cudaFreeAsync, free_in_stream, STREAMED)                                     \
    X(cudaHostRegister, pointer_register, 0)                                       \
    X(cudaHostUnregister, pointer_unregister, BLOCKING)                            \
    X(cudaHostGetDevicePointer, pointer_map, 0)                                    \
    X(cudaHostGetFlags, pointer_map, 0)                                            \
    X(cudaPointerGetAttributes, pointer_describe, FAULTPROOF)                      \
    X(cudaMemPrefetchAsync, pointer_advise, STREAMED)                              \
    X(cudaMemAdvise, pointer_advise, 0)                                            \
    X(cudaStreamAttachMemAsync, pointer_advise, STREAMED)                          \
    X(cudaMemGetInfo, device_memory_info, 0)                                       \
    X(cudaGetSymbolAddress, device_accept, NOTED)                                  \
    X(cudaGetSymbolSize, device_accept, NOTED)                                     \
    X(cudaDeviceGetDefaultMemPool, device_accept, NOTED)                           \
    X(cudaDeviceGetMemPool, device_accept, NOTED)                                  \
    X(cudaDeviceSetMemPool, device_accept, NOTED)                                  \
    X(cudaMemPoolCreate, device_accept, NOTED)                                     \
    X(cudaMemPoolDestroy, device_accept, NOTED)                                    \
    X(cudaMemPoolTrimTo, device_accept, NOTED)                                     \
    X(cudaMemPoolSetAttribute, device_accept, NOTED)                               \
    X(cudaMemPoolGetAttribute, device_pool_usage, 0)                               \
                                                                                   \
    X(cudaMemcpy, copy_submit, STREAMED | BLOCKING)                                \
    X(cudaMemcpyAsync, copy_submit, STREAMED)                                      \
    X(cudaMemcpyPeer, copy_submit, STREAMED | BLOCKING)                            \
    X(cudaMemcpyPeerAsync, copy_submit, STREAMED)                                  \
    X(cudaMemcpy2D, copy_submit, STREAMED | BLOCKING)                              \
    X(cudaMemcpy2DAsync, copy_submit, STREAMED)                                    \
    X(cudaMemcpy3D, copy_submit, STREAMED | BLOCKING)                              \
    X(cudaMemcpy3DAsync, copy_submit, STREAMED)                                    \
    X(cudaMemcpyToSymbol, copy_submit, STREAMED | BLOCKING)                        \
    X(cudaMemcpyToSymbolAsync, copy_submit, STREAMED)                              \
    X(cudaMemcpyFromSymbol, copy_submit, STREAMED | BLOCKING)                      \
    X(cudaMemcpyFromSymbolAsync, copy_submit, STREAMED)                            \
    X(cudaMemcpyToArray, copy_submit, STREAMED | BLOCKING)                         \
    X(cudaMemcpyToArrayAsync, copy_submit, STREAMED)                               \
    X(cudaMemcpyFromArray, copy_submit, STREAMED | BLOCKING)                       \
    X(cudaMemcpyFromArrayAsync, copy_submit, STREAMED)                             \
    X(cudaMemcpy2DToArray, copy_submit, STREAMED | BLOCKING)                       \
    X(cudaMemcpy2DToArrayAsync, copy_submit, STREAMED)                             \
    X(cudaMemcpy2DFromArray, copy_submit, STREAMED | BLOCKING)                     \
    X(cudaMemcpy2DFromArrayAsync, copy_submit, STREAMED)                           \
    X(cudaMemcpy2DArrayToArray, copy_submit, STREAMED | BLOCKING)                  \
    X(cudaMemset, fill_submit, STREAMED | BLOCKING)                                \
    X(cudaMemsetAsync, fill_submit, STREAMED)                                      \
    X(cudaMemset2D, fill_submit, STREAMED | BLOCKING)                              \
    X(cudaMemset2DAsync, fill_submit, STREAMED)                                    \
    X(cudaMemset3D, fill_submit, STREAMED | BLOCKING)                              \
    X(cudaMemset3DAsync, fill_submit, STREAMED)                                    \
                                                                                   \
    X(cudaMallocArray, array_allocate, 0)                                          \
    X(cudaMalloc3DArray, array_allocate, 0)                                        \
    X(cudaFreeArray, array_free, BLOCKING)                                         \
    X(cudaArrayGetInfo, array_describe, 0)                                         \
    X(cudaGetChannelDesc, array_describe, 0)                                       \
    X(cudaCreateTextureObject, texture_create, 0)                                  \
    X(cudaCreateSurfaceObject, texture_create, 0)                                  \
    X(cudaDestroyTextureObject, texture_destroy, 0)                                \
    X(cudaDestroySurfaceObject, texture_destroy, 0)                                \
    X(cudaGetTextureObjectResourceDesc, texture_describe, 0)                       \
    X(cudaGetTextureObjectTextureDesc, texture_describe, 0)                        \
    X(cudaGetSurfaceObjectResourceDesc, texture_describe, 0)                       \
                                                                                   \
    X(cudaLaunchKernel, launch_plain, STREAMED)                                    \
    X(cudaLaunchKernelExC, launch_plain, STREAMED)                                 \
    X(cudaLaunchCooperativeKernel, launch_plain, STREAMED)                         \
    X(cudaFuncGetAttributes, kernel_attributes, 0)                                 \
    X(cudaFuncSetAttribute, kernel_set_attribute, 0)                               \
    X(cudaFuncSetCacheConfig, kernel_attributes, 0)                                \
    X(cudaFuncSetSharedMemConfig, kernel_attributes, 0)                            \
    X(cudaOccupancyMaxActiveBlocksPerMultiprocessor, kernel_occupancy, 0)          \
    X(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, kernel_occupancy, 0) \
    X(cudaOccupancyAvailableDynamicSMemPerBlock, kernel_spare_shared, 0)           \
                                                                                   \
    X(cudaStreamCreate, stream_create, 0)                                          \
    X(cudaStreamCreateWithFlags, stream_create, 0)                                 \
    X(cudaStreamCreateWithPriority, stream_create, 0)                              \
    X(cudaStreamDestroy, stream_destroy, STREAMED)                                 \
    X(cudaStreamSynchronize, stream_synchronize, STREAMED | BLOCKING)              \
    X(cudaStreamQuery, stream_query, STREAMED)                                     \
    X(cudaStreamWaitEvent, stream_wait_event, STREAMED)                            \
    X(cudaStreamGetFlags, stream_describe, STREAMED)                               \
    X(cudaStreamGetPriority, stream_describe, STREAMED)                            \
    X(cudaStreamGetId, stream_describe, STREAMED)                                  \
    X(cudaStreamGetDevice, stream_describe, STREAMED)                              \
    X(cudaStreamSetAttribute, stream_describe, STREAMED)                           \
    X(cudaStreamAddCallback, stream_add_callback, STREAMED)                        \
    X(cudaLaunchHostFunc, stream_add_callback, STREAMED)                           \
    X(cudaEventCreate, event_create, 0)                                            \
    X(cudaEventCreateWithFlags, event_create, 0)                                   \
    X(cudaEventDestroy, event_destroy, 0)                                          \
    X(cudaEventRecord, event_record, STREAMED)                                     \
    X(cudaEventRecordWithFlags, event_record, STREAMED)                            \
    X(cudaEventSynchronize, event_synchronize, BLOCKING)                           \
    X(cudaEventQuery, event_query, 0)                                              \
    X(cudaEventElapsedTime, event_elapsed, 0)                                      \
                                                                                   \
    X(cudaStreamBeginCapture, capture_begin, STREAMED)                             \
    X(cudaStreamEndCapture, capture_end, STREAMED)                                 \
    X(cudaStreamIsCapturing, capture_describe, STREAMED)                           \
    X(cudaStreamGetCaptureInfo, capture_describe, STREAMED)                        \
    X(cudaThreadExchangeStreamCaptureMode, device_accept, NOTED)                   \
    X(cudaGraphCreate, graph_create, 0)                                            \
    X(cudaGraphClone, graph_clone, 0)                                              \
    X(cudaGraphDestroy, graph_destroy, 0)                                          \
    X(cudaGraphAddKernelNode, launch_plain, STREAMED)                              \
    X(cudaGraphAddMemcpyNode, copy_submit, STREAMED)                               \
    X(cudaGraphAddMemcpyNode1D, copy_submit, STREAMED)                             \
    X(cudaGraphAddMemsetNode, fill_submit, STREAMED)                               \
    X(cudaGraphAddHostNode, stream_add_callback, STREAMED)                         \
    X(cudaGraphAddEmptyNode, graph_add_empty, STREAMED)                            \
    X(cudaGraphAddDependencies, graph_link, 0)                                     \
    X(cudaGraphKernelNodeSetParams, launch_plain, STREAMED)                        \
    X(cudaGraphExecKernelNodeSetParams, launch_plain, STREAMED)                    \
    X(cudaGraphKernelNodeGetParams, graph_describe_launch, 0)                      \
    X(cudaGraphGetNodes, graph_list_nodes, 0)                                      \
    X(cudaGraphGetRootNodes, graph_list_nodes, 0)                                  \
    X(cudaGraphGetEdges, graph_list_edges, 0)                                      \
    X(cudaGraphNodeGetType, graph_node_type, 0)                                    \
    X(cudaGraphInstantiate, graph_instantiate, 0)                                  \
    X(cudaGraphInstantiateWithFlags, graph_instantiate, 0)                         \
    X(cudaGraphExecUpdate, graph_update, 0)                                        \
    X(cudaGraphExecDestroy, graph_destroy, 0)                                      \
    X(cudaGraphUpload, stream_describe, STREAMED)                                  \
    X(cudaGraphLaunch, graph_launch, STREAMED)

enum call_id {
#define X(name, handler, traits) CALL_##name,
    CALLS(X)
#undef X
    CALL_COUNT
};

#endif
