// A module in C++ that draws from a thread of its own and has neither reset nor states. It shows the
// first pad as BGCOLOR, and fails on request. NAME, EXTENSIONS and VERSION come from the compiler.
#include <cstdio>
#include <tessera_host.h>
#include <thread>

static const char *load(const TesseraHost *host, const char *path, void **instance)
{
    std::FILE *file = std::fopen(path, "rb");
    int first = std::fgetc(file);
    std::fclose(file);
    if (first == '!') return "this is no disc";
    if (host->api->write_register(host->gs, 0, 0) != TESSERA_ERROR_MISUSE) return "drew in load";
    host->log(TESSERA_LOG_INFO, NAME " has loaded\n");
    *instance = const_cast<TesseraHost *>(host);
    return nullptr;
}

static const char *run_frame(void *instance, TesseraIo *io)
{
    auto host = static_cast<const TesseraHost *>(instance);
    const TesseraPad &pad = io->pads[0];
    if (pad.buttons == TESSERA_BUTTON_START) return "the EE has hung";
    if (pad.buttons == TESSERA_BUTTON_SELECT) io->sound_pairs = 1;
    io->pads[1].small_motor = pad.right_y;
    TesseraResult result;
    std::thread([&] { result = host->api->write_register(host->gs, 0, 0); }).join();
    host->api->write_privileged(host->gs, 0x120000E0, 4, pad.buttons | pad.left_x << 16);
    return result == TESSERA_OK ? nullptr : "the thread could not draw";
}

const TesseraModule *tessera_module(uint32_t)
{
    static const TesseraModule module = {
        sizeof module, VERSION, NAME, EXTENSIONS, 0, load, [](void *) {}, run_frame,
        nullptr, nullptr, nullptr, nullptr,
    };
    return &module;
}
