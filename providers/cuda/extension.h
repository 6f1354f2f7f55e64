/* The device's memory and streams, as the host uses them. */
#ifndef CUDA_EXTENSION_H
#define CUDA_EXTENSION_H

#include "providers/common/host.h"

extern const weft_device device_extension;

#endif
