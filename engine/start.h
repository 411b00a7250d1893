/* Starts a loaded model on the devices that were chosen. */
#ifndef ENGINE_START_H
#define ENGINE_START_H

#include "engine/model/model.h"
#include "kernels/cpu/cpu.h"

/* Sets the model's back end, its further copies or earlier stages, and their names. Stop them also
 * after a failure. */
bool start_devices(Model *model, DeviceChoice *choice, const CpuOptions *cpu,
                   const ExtractModelOptions *options, Error *error);
/* Closes the back ends, and frees the copies and stages. */
void stop_devices(Model *model);

#endif
