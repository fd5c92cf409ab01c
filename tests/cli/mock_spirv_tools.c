// Stands in for libSPIRV-Tools-shared: a module is valid if it holds the word "hay".

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct binary {
    const uint32_t *code;
    size_t size;
};

const char *spvSoftwareVersionDetailsString(void) { return "SPIRV-Tools v2099.1 mock"; }
bool spvParseTargetEnv(void) { return true; }
void *spvContextCreate(void) { return NULL; }
void spvContextDestroy(void) {}
void *spvValidatorOptionsCreate(void) { return NULL; }
void spvValidatorOptionsDestroy(void) {}
void spvBinaryDestroy(void) {}
void spvTextDestroy(void) {}
void spvDiagnosticDestroy(void) {}
int spvTextToBinaryWithOptions(void) { return -1; }
int spvBinaryToText(void) { return -1; }

int spvValidateWithOptions(void *context, void *options, const struct binary *module) {
    (void)context;
    (void)options;
    for (size_t at = 0; at < module->size; at++)
        if (memcmp(&module->code[at], "hay", 4) == 0)
            return 0;
    return -1;
}
