// Exercises libtessera on a device of its own. It prints each failed check, and writes a recording
// and that recording's last picture to the folder that it runs in.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera.h>

static int failures;
static TesseraGs *gs;

#define EXPECT(condition) \
    ((condition) ? 0 : (failures++, printf("line %d: %s (%s)\n", __LINE__, #condition, tessera_last_error())))
#define OK(call) EXPECT((call) == TESSERA_OK)
#define FAILS(call, code, words) \
    EXPECT((call) == TESSERA_ERROR_##code && strstr(tessera_last_error(), words))
#define WRITE(address, value) OK(tessera_write_register(gs, address, value))

enum { CSR = 0x12001000, IMR = 0x12001010, SIGLBLID = 0x12001080 };

static uint64_t privileged(uint32_t address)
{
    uint64_t value = 0;
    OK(tessera_read_privileged(gs, address, 8, &value));
    return value;
}

static uint32_t first_word(void)
{
    uint32_t word = 0;
    OK(tessera_read_memory(gs, 0, &word, 4));
    return word;
}

// All but the last vertex of a 64x64 sprite at address 0.
static void begin_sprite(uint32_t color)
{
    WRITE(0x4C, 1 << 16), WRITE(0x4E, 1ull << 32), WRITE(0x40, 63 << 16 | 63ull << 48);
    WRITE(0x00, 6), WRITE(0x01, color), WRITE(0x05, 0);
}

static void end_sprite(void) { WRITE(0x05, 64 << 4 | 64 << 20); }

static void misuse(void)
{
    TesseraGs *other = gs;
    TesseraVulkan vulkan = {.size = sizeof vulkan};
    TesseraRequirements needs = {.size = sizeof needs};
    TesseraCreateInfo info = {0};
    FAILS(tessera_create(NULL, NULL), ARGUMENT, "tessera_create: gs is NULL");
    FAILS(tessera_create(&info, &other), ARGUMENT, "info->size is 0");
    EXPECT(other == NULL);
    info = (TesseraCreateInfo){.size = sizeof info, .options = (const char *[]){"ssaa", NULL}};
    FAILS(tessera_create(&info, &other), ARGUMENT, "KEY=VALUE");
    info = (TesseraCreateInfo){.size = sizeof info, .vulkan = &vulkan};
    FAILS(tessera_create(&info, &other), ARGUMENT, "vulkan->instance is NULL");
    info = (TesseraCreateInfo){.size = sizeof info, .device_name = "abacus"};
    FAILS(tessera_create(&info, &other), NO_DEVICE, "abacus");
    FAILS(tessera_get_requirements(&vulkan, &needs), ARGUMENT, "NULL");
    OK(tessera_destroy(NULL));

    uint64_t data[4] = {0};
    TesseraFrame frame = {.size = 8};
    TesseraDump *dump;
    FAILS(tessera_transfer(NULL, 0, data, 16), ARGUMENT, "gs is NULL");
    FAILS(tessera_transfer((TesseraGs *)data, 0, data, 16), ARGUMENT, "not a GS");
    FAILS(tessera_transfer(gs, 4, data, 16), ARGUMENT, "no path 4");
    FAILS(tessera_transfer(gs, 0, NULL, 16), ARGUMENT, "data is NULL");
    FAILS(tessera_transfer(gs, 0, data, 17), ARGUMENT, "quadwords");
    FAILS(tessera_transfer(gs, 0, data, (size_t)-16), ARGUMENT, "negative");
    OK(tessera_transfer(gs, 0, NULL, 0));
    FAILS(tessera_read_fifo(gs, NULL, 16), ARGUMENT, "NULL");
    FAILS(tessera_write_privileged(gs, CSR + 4, 8, 0), ARGUMENT, "multiple");
    FAILS(tessera_read_privileged(gs, CSR, 0, data), ARGUMENT, "1, 2, 4 or 8");
    FAILS(tessera_set_privileged_block(gs, data, sizeof data), ARGUMENT, "8192");
    FAILS(tessera_set_video_mode(gs, true, 0x99, false), ARGUMENT, "0x99");
    FAILS(tessera_read_memory(gs, TESSERA_MEMORY_BYTES - 1, data, 2), ARGUMENT, "local memory");
    FAILS(tessera_write_memory(gs, SIZE_MAX, data, 2), ARGUMENT, "local memory");
    FAILS(tessera_read_frame(gs, data, sizeof data), MISUSE, "before the first vsync");
    FAILS(tessera_vsync(gs, NULL, &frame), ARGUMENT, "frame->size is 8");
    FAILS(tessera_save_state(gs, data, sizeof data), ARGUMENT, "a state takes");
    FAILS(tessera_load_state(gs, data, sizeof data), STATE, "a state takes");
    FAILS(tessera_set_log(NULL, NULL, 5), ARGUMENT, "level 5");
    FAILS(tessera_start_recording(gs, "no/such/folder.gs.zst", 1), FILE, "");
    FAILS(tessera_dump_open("missing.gs", &dump), FILE, "missing.gs");
}

static void options(void)
{
    const char *value = "";
    for (uint32_t index = 0; index < tessera_option_count(); index++) {
        TesseraOption option = {.size = sizeof option};
        OK(tessera_describe_option(index, &option));
        OK(tessera_get_option(gs, option.key, &value));
        EXPECT(!strcmp(value, option.default_value) && strstr(option.values, value));
    }
    FAILS(tessera_describe_option(tessera_option_count(), NULL), ARGUMENT, "no option");
    FAILS(tessera_set_option(gs, "ssaa", "3x"), ARGUMENT, "1x, 2x, 4x");
    OK(tessera_set_option(gs, "SSAA", "2X"));
    OK(tessera_get_option(gs, "ssaa", &value));
    EXPECT(!strcmp(value, "2x"));
}

typedef struct { uint64_t labels, others, interrupts; } Seen;

static void on_event(void *user, TesseraEvent event, uint64_t value)
{
    Seen *seen = user;
    if (event == TESSERA_EVENT_LABEL) seen->labels += value == seen->labels;
    else seen->others = seen->others << 8 | event;
}

static void on_interrupt(void *user)
{
    ((Seen *)user)->interrupts++;
    EXPECT(privileged(CSR) & 1);
    EXPECT(fegetround() == FE_TOWARDZERO);
    FAILS(tessera_destroy(gs), MISUSE, "inside a call");
}

static void interrupts(void)
{
    enum { LABELS = 10000 };
    static uint64_t packet[1 + LABELS][2] = {{1ull << 60 | LABELS, 0xE}};
    for (int i = 0; i < LABELS; i++) packet[1 + i][0] = i, packet[1 + i][1] = 0x62;
    Seen seen = {0};
    bool stalled = false;
    OK(tessera_set_callbacks(gs, &(TesseraCallbacks){sizeof(TesseraCallbacks), &seen, on_event, on_interrupt}));
    OK(tessera_transfer(gs, 1, packet, sizeof packet));
    EXPECT(seen.labels == LABELS);

    OK(tessera_write_privileged(gs, IMR, 4, 0x1E00));
    WRITE(0x60, 0xFF00000011), WRITE(0x61, 0), WRITE(0x60, 0xFF00000022);
    OK(tessera_is_stalled(gs, &stalled));
    EXPECT(stalled && seen.others == 0x606160 && seen.interrupts == 1 && privileged(SIGLBLID) == 0x11);
    OK(tessera_write_privileged(gs, CSR, 8, 1));
    EXPECT(seen.interrupts == 2 && privileged(SIGLBLID) == 0x22);
    OK(tessera_hblank(gs)), OK(tessera_vblank(gs));
    EXPECT(privileged(CSR) == 0x551B600F);
    OK(tessera_set_callbacks(gs, NULL));
}

static void registers_and_memory(void)
{
    TesseraRegisters registers = {.size = sizeof registers}, saved = registers;
    const uint32_t pixels[4] = {1, 2, 3, 4};
    uint32_t back[4] = {0};
    WRITE(0x48, 0x30000), WRITE(0x3D, 0x123456), WRITE(0x03, 0x100020);
    WRITE(0x50, 1 << 16 | 1ull << 48), WRITE(0x51, 0), WRITE(0x52, 4 | 1ull << 32), WRITE(0x53, 0);
    OK(tessera_write_image(gs, pixels, 8));
    OK(tessera_transfer(gs, 2, (uint64_t[]){2ull << 60 | 5, 0xFF, 0, 0}, 32));
    OK(tessera_get_registers(gs, &saved));
    EXPECT(saved.contexts[1].test == 0x30000 && saved.fogcol == 0x123456 && saved.uv == 0x100020);
    EXPECT(saved.transfer.trxdir == 0 && saved.transfer.bytes_done == 8 && saved.q == 1);
    EXPECT(saved.paths[2].tag[1] == 0xFF && saved.paths[2].index == 1);

    OK(tessera_write_privileged(gs, CSR, 8, 0x200));
    OK(tessera_get_registers(gs, &registers));
    EXPECT(registers.fogcol == 0 && registers.transfer.trxdir == 3 && first_word() == 1);
    registers.paths[0].index = 16;
    FAILS(tessera_set_registers(gs, &registers), ARGUMENT, "NREG");
    OK(tessera_set_registers(gs, &saved));
    OK(tessera_write_image(gs, pixels + 2, 8));
    OK(tessera_write_memory(gs, 1, "\x7F", 1));
    WRITE(0x53, 1);
    OK(tessera_read_fifo(gs, back, 6)), OK(tessera_read_fifo(gs, (char *)back + 6, 10));
    EXPECT(!memcmp(back, (uint32_t[]){0x7F01, 2, 3, 4}, 16));
    OK(tessera_reset(gs, true));
    EXPECT(first_word() == 0);
}

static void states(void)
{
    size_t bytes = tessera_state_size();
    uint8_t *state = malloc(bytes);
    begin_sprite(0x112233);
    WRITE(0x62, 0xFF00000042);
    OK(tessera_save_state(gs, state, bytes));
    OK(tessera_reset(gs, true));
    state[bytes - 1] ^= 1;
    FAILS(tessera_load_state(gs, state, bytes), STATE, "damaged");
    EXPECT(privileged(SIGLBLID) == 0);
    state[bytes - 1] ^= 1;
    OK(tessera_load_state(gs, state, bytes));
    end_sprite();
    EXPECT(first_word() == 0x112233 && privileged(SIGLBLID) == 0x42ull << 32);
    free(state);
}

static void pictures(void)
{
    // A host built with a later header has a longer struct.
    struct { TesseraFrame frame; uint32_t later; } out = {{.size = sizeof out}, 7};
    TesseraFrame *frame = &out.frame;
    TesseraPrivileged display = {.size = sizeof display};
    double rate = 0;
    bool recording = false;
    OK(tessera_set_video_mode(gs, false, 3, false));
    OK(tessera_get_frame_rate(gs, &rate));
    OK(tessera_vsync(gs, NULL, frame));
    EXPECT(frame->blank && frame->changed && frame->samples == 2 && frame->frame_rate == rate);
    EXPECT(rate > 49 && rate < 51 && out.later == 7);
    // The thread rounds towards zero, and this quotient is 4/3 only if Tessera does not.
    EXPECT(frame->aspect == 0x1.555556p0f);

    OK(tessera_get_privileged(gs, &display));
    display.pmode = 0xFF25, display.dispfb1 = 1 << 9;
    display.display1 = 676 | 36 << 12 | 3 << 23 | 255ull << 32 | 63ull << 44;
    OK(tessera_start_recording(gs, "recording.gs.zst", 3));
    FAILS(tessera_start_recording(gs, "second.gs.zst", 3), MISUSE, "already");
    OK(tessera_vsync(gs, &display, frame));
    EXPECT(!frame->blank && frame->changed && frame->image && frame->view);
    OK(tessera_set_field(gs, true)), OK(tessera_vsync(gs, NULL, frame));
    OK(tessera_is_recording(gs, &recording));
    EXPECT(!frame->changed && recording);
    begin_sprite(0x4080C0), end_sprite();
    OK(tessera_vsync(gs, NULL, frame));
    OK(tessera_is_recording(gs, &recording));
    EXPECT(frame->changed && !recording);
    OK(tessera_stop_recording(gs)), OK(tessera_wait_idle(gs));

    size_t bytes = 4 * (size_t)frame->width * frame->height;
    uint8_t *pixels = malloc(bytes);
    FAILS(tessera_read_frame(gs, pixels, bytes - 1), ARGUMENT, "the picture takes");
    OK(tessera_read_frame(gs, pixels, bytes));
    EXPECT(!memcmp(pixels, "\xC0\x80\x40\xFF", 4));
    FILE *file = fopen("last.rgba", "wb");
    fwrite(pixels, 1, bytes, file), fclose(file), free(pixels);
}

static void on_log(void *user, TesseraLogLevel level, const char *text)
{
    (void)user;
    failures++, printf("logged at level %u: %s\n", level, text);
}

int main(void)
{
    // As an emulator's thread does.
    fesetround(FE_TOWARDZERO);
    OK(tessera_set_log(on_log, NULL, TESSERA_LOG_ERROR));
    if (OK(tessera_create(NULL, &gs))) return 1;
    misuse(), options(), interrupts(), registers_and_memory(), states(), pictures();
    EXPECT(fegetround() == FE_TOWARDZERO);
    OK(tessera_destroy(gs));
    return failures != 0;
}
