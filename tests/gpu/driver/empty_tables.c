/* Older loaders refuse a driver unless it has every table, even if that stays empty. */
#include <stdint.h>

#define EMPTY(api, name)                                                                           \
    uint32_t api##Get##name##ProcAddrTable(uint32_t version, void *table) {                        \
        return 0;                                                                                  \
    }
#define FOUR_EMPTY(api, a, b, c, d) EMPTY(api, a) EMPTY(api, b) EMPTY(api, c) EMPTY(api, d)

FOUR_EMPTY(ze, DeviceExp, Image, ImageExp, EventPool)
FOUR_EMPTY(ze, Event, EventExp, KernelExp, Sampler)
FOUR_EMPTY(ze, PhysicalMem, VirtualMem, FabricVertexExp, FabricEdgeExp)
EMPTY(zes, Scheduler)
EMPTY(zes, PerformanceFactor)
EMPTY(zes, Frequency)
FOUR_EMPTY(zes, Engine, Standby, Firmware, FabricPort)
FOUR_EMPTY(zes, Temperature, Psu, Fan, Led)
FOUR_EMPTY(zes, Ras, Diagnostics, Overclock, RasExp)
FOUR_EMPTY(zet, Device, Context, CommandList, Module)
FOUR_EMPTY(zet, Kernel, MetricGroup, MetricGroupExp, Metric)
FOUR_EMPTY(zet, MetricStreamer, MetricQueryPool, MetricQuery, TracerExp)
EMPTY(zet, Debug)
