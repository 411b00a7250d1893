/* The kernels of a module. Those named *_matrix need matrix units; *_dot use integer dots. */
#ifndef KERNELS_GPU_SOURCE_LIST_H
#define KERNELS_GPU_SOURCE_LIST_H

#define GPU_KERNELS(X)                                                                             \
    X(read_memory)                                                                                 \
    X(spin_dot)                                                                                    \
    X(spin_matrix)                                                                                 \
    X(embed)                                                                                       \
    X(norm)                                                                                        \
    X(norm_add)                                                                                    \
    X(to_input)                                                                                    \
    X(squared_relu)                                                                                \
    X(soft_cap)                                                                                    \
    X(layer_norm)                                                                                  \
    X(gelu_rows)                                                                                   \
    X(add_rows)                                                                                    \
    X(keep_outputs)                                                                                \
    X(single_dot)                                                                                  \
    X(several_dot)                                                                                 \
    X(wide_matrix)                                                                                 \
    X(slim_matrix)                                                                                 \
    X(round_input)                                                                                 \
    X(bytes_matrix)                                                                                \
    X(join_depths)                                                                                 \
    X(rope_angles)                                                                                 \
    X(rope_store)                                                                                  \
    X(attend_plain)                                                                                \
    X(attend_matrix)                                                                               \
    X(attend_few_matrix)                                                                           \
    X(attend_bytes_plain)                                                                          \
    X(attend_bytes_matrix)                                                                         \
    X(attend_wide_plain)                                                                           \
    X(attend_wide_matrix)                                                                          \
    X(attend_wide_bytes_plain)                                                                     \
    X(attend_wide_bytes_matrix)                                                                    \
    X(attend_finish)                                                                               \
    X(keep_taps)                                                                                   \
    X(prepare_turns)                                                                               \
    X(recur)                                                                                       \
    X(recur_long_keys)                                                                             \
    X(finish_turns)                                                                                \
    X(prepare_chunks_matrix)                                                                       \
    X(scan_chunks_matrix)                                                                          \
    X(prepare_scan)                                                                                \
    X(scan_slabs)                                                                                  \
    X(finish_scan)                                                                                 \
    X(route)                                                                                       \
    X(sort_pairs)                                                                                  \
    X(fetch_experts)                                                                               \
    X(mix_experts)                                                                                 \
    X(gather)                                                                                      \
    X(pick_parts)                                                                                  \
    X(pick_merge)

#endif
