// An EE/IOP module in miniature: a textured cube that the pad turns. It stands in for the console,
// so it runs any .elf file without reading it.
//   cc -O2 -shared -fPIC module.c -o SYSTEM/tessera/cube.so $(pkg-config --cflags tessera) -lm
//
// The d-pad or the first pad's left stick turns the cube, and its right stick moves it closer.
// Cross plays a note and rumbles. The lamp at the top left is green while FINISH interrupts arrive,
// and the one beside it has the colour that was read back from the middle of the screen.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tessera_host.h>

enum { WIDTH = 640, HEIGHT = 448, RATE = 48000, TEXELS = 8 };
// Pages of local memory.
enum { Z_PAGE = 140, TEXTURE_PAGE = 280 };
enum {
    PRIM = 0x00, RGBAQ = 0x01, ST = 0x02, XYZ2 = 0x05, TEX0_1 = 0x06, XYOFFSET_1 = 0x18,
    TEXFLUSH = 0x3F, SCISSOR_1 = 0x40, TEST_1 = 0x47, FRAME_1 = 0x4C, ZBUF_1 = 0x4E,
    BITBLTBUF = 0x50, TRXPOS = 0x51, TRXREG = 0x52, TRXDIR = 0x53, FINISH = 0x61,
};
enum {
    PMODE = 0x12000000, DISPFB1 = 0x12000070, DISPLAY1 = 0x12000080, CSR = 0x12001000,
    IMR = 0x12001010, CSR_FINISH = 2,
};

// All that a save state must hold. The GS's part is the core's to save.
typedef struct {
    uint32_t version, frames, interrupts, centre, note_phase;
    float yaw, pitch, distance, sound_owed;
} State;

typedef struct {
    const TesseraHost *host;
    State state;
    const char *error;
    uint64_t packet[160][2];
    size_t writes;
    int16_t sound[RATE / 40][2];
} Console;

// Calls the GS, and keeps the first error for the end of the frame.
#define GS(c, function, ...) \
    ((c)->host->api->function((c)->host->gs, __VA_ARGS__) == TESSERA_OK || (c)->error \
         ? (void)0 : (void)((c)->error = (c)->host->api->last_error()))

// ---- GIF packets

static void put(Console *c, uint8_t address, uint64_t value)
{
    c->writes++;
    c->packet[c->writes][0] = value;
    c->packet[c->writes][1] = address;
}

// Sends the writes so far under one A+D tag.
static void send(Console *c)
{
    c->packet[0][0] = 1ull << 60 | 1 << 15 | c->writes;
    c->packet[0][1] = 0xE;
    GS(c, transfer, 2, c->packet, 16 * (c->writes + 1));
    c->writes = 0;
}

static uint64_t bits(float value)
{
    uint32_t word;
    memcpy(&word, &value, 4);
    return word;
}

// The middle of the screen is (2048, 2048).
static void vertex(Console *c, float x, float y, uint32_t z)
{
    put(c, XYZ2, (uint64_t)((2048 + x) * 16) | (uint64_t)((2048 + y) * 16) << 16 | (uint64_t)z << 32);
}

static void rectangle(Console *c, int x, int y, int width, int height, uint32_t color)
{
    put(c, TEST_1, 3 << 16); // Z always passes
    put(c, PRIM, 6);
    put(c, RGBAQ, color);
    vertex(c, x - WIDTH / 2, y - HEIGHT / 2, 0);
    vertex(c, x + width - WIDTH / 2, y + height - HEIGHT / 2, 0);
}

// ---- The scene

static void upload_texture(Console *c)
{
    uint32_t texels[TEXELS * TEXELS];
    for (int i = 0; i < TEXELS * TEXELS; i++) texels[i] = (i ^ i / TEXELS) & 1 ? 0xFFFFFF : 0xA0A0A0;
    put(c, BITBLTBUF, (uint64_t)(32 * TEXTURE_PAGE | 1 << 16) << 32);
    put(c, TRXPOS, 0);
    put(c, TRXREG, TEXELS | (uint64_t)TEXELS << 32);
    put(c, TRXDIR, 0);
    send(c);
    GS(c, write_image, texels, sizeof texels);
    GS(c, write_register, TEXFLUSH, 0);
}

static void draw_cube(Console *c)
{
    static const uint32_t colors[6] = {0x101080, 0x108080, 0x108010, 0x808010, 0x104080, 0x801040};
    const State *s = &c->state;
    put(c, TEST_1, 5 << 16); // Z must be at least the buffer's
    put(c, TEX0_1, 32 * TEXTURE_PAGE | 1 << 14 | 3 << 26 | 3ull << 30);
    for (int face = 0; face < 6; face++) {
        put(c, PRIM, 4 | 1 << 4); // a textured strip
        for (int corner = 0; corner < 4; corner++) {
            float p[3], u = corner & 1, v = corner >> 1;
            p[face / 2] = face & 1 ? 1 : -1;
            p[(face / 2 + 1) % 3] = 2 * u - 1;
            p[(face / 2 + 2) % 3] = 2 * v - 1;
            float x = p[0] * cosf(s->yaw) - p[2] * sinf(s->yaw);
            float z = p[0] * sinf(s->yaw) + p[2] * cosf(s->yaw);
            float y = p[1] * cosf(s->pitch) - z * sinf(s->pitch);
            float q = 1 / (p[1] * sinf(s->pitch) + z * cosf(s->pitch) + s->distance);
            put(c, ST, bits(u * q) | bits(v * q) << 32);
            put(c, RGBAQ, colors[face] | bits(q) << 32);
            vertex(c, 560 * x * q, 560 * y * q, (uint32_t)(q * 0xFFFFFF));
        }
    }
}

static void read_centre(Console *c)
{
    uint32_t pixels[4] = {0};
    put(c, BITBLTBUF, WIDTH / 64 << 16);
    put(c, TRXPOS, WIDTH / 2 | HEIGHT / 2 << 16);
    put(c, TRXREG, 4 | 1ull << 32);
    put(c, TRXDIR, 1);
    send(c);
    GS(c, read_fifo, pixels, sizeof pixels);
    c->state.centre = pixels[0];
}

static void draw(Console *c)
{
    State *s = &c->state;
    if (s->frames == 0) upload_texture(c);
    put(c, FRAME_1, WIDTH / 64 << 16);
    put(c, ZBUF_1, Z_PAGE);
    put(c, XYOFFSET_1, (2048 - WIDTH / 2) << 4 | (uint64_t)(2048 - HEIGHT / 2) << 36);
    put(c, SCISSOR_1, (WIDTH - 1) << 16 | (uint64_t)(HEIGHT - 1) << 48);
    rectangle(c, 0, 0, WIDTH, HEIGHT, 0x402010);
    draw_cube(c);
    put(c, FINISH, 0);
    read_centre(c);
    rectangle(c, 16, 16, 32, 32, s->interrupts == ++s->frames ? 0x00FF00 : 0x0000FF);
    rectangle(c, 64, 16, 32, 32, s->centre);
    send(c);
}

// What the EE's handler would do.
static void on_interrupt(void *user)
{
    Console *c = user;
    uint64_t csr = 0;
    GS(c, read_privileged, CSR, 8, &csr);
    c->state.interrupts += (csr & CSR_FINISH) != 0;
    GS(c, write_privileged, CSR, 8, CSR_FINISH);
}

// ---- Pad and sound

static float axis(uint8_t stick, uint16_t buttons, uint16_t less, uint16_t more)
{
    float tilt = abs(stick - 128) < 24 ? 0 : (stick - 128) / 128.0f;
    return tilt + !!(buttons & more) - !!(buttons & less);
}

static void steer(State *s, TesseraPad *pad)
{
    s->yaw += 0.05f * axis(pad->left_x, pad->buttons, TESSERA_BUTTON_LEFT, TESSERA_BUTTON_RIGHT);
    s->pitch += 0.05f * axis(pad->left_y, pad->buttons, TESSERA_BUTTON_UP, TESSERA_BUTTON_DOWN);
    s->distance = fminf(fmaxf(s->distance + 0.1f * axis(pad->right_y, 0, 0, 0), 3), 12);
}

// A 480 Hz square wave, or silence, for as long as the frame lasts.
static void play(Console *c, bool sounding, TesseraIo *io)
{
    State *s = &c->state;
    double frame_rate = 60;
    GS(c, get_frame_rate, &frame_rate);
    s->sound_owed += (float)(RATE / frame_rate);
    io->sound = c->sound[0];
    for (; s->sound_owed >= 1; s->sound_owed--, io->sound_pairs++) {
        int16_t level = !sounding ? 0 : s->note_phase++ % 100 < 50 ? 3000 : -3000;
        c->sound[io->sound_pairs][0] = c->sound[io->sound_pairs][1] = level;
    }
}

// ---- The module's functions

static const char *take_error(Console *c)
{
    const char *error = c->error;
    c->error = NULL;
    return error;
}

static const char *reset(void *instance)
{
    Console *c = instance;
    c->state = (State){.version = 1, .yaw = 0.6f, .pitch = 0.5f, .distance = 5};
    GS(c, set_video_mode, true, 2, false); // NTSC, interlaced
    GS(c, write_privileged, PMODE, 8, 0xFF25);
    GS(c, write_privileged, DISPFB1, 8, WIDTH / 64 << 9);
    GS(c, write_privileged, DISPLAY1, 8,
       642 | 50 << 12 | 3 << 23 | (4ull * WIDTH - 1) << 32 | (HEIGHT - 1ull) << 44);
    GS(c, write_privileged, IMR, 8, 0x1F00 & ~(CSR_FINISH << 8));
    return take_error(c);
}

static const char *load(const TesseraHost *host, const char *path, void **instance)
{
    (void)path;
    Console *c = calloc(1, sizeof *c);
    if (!c) return "out of memory";
    c->host = host;
    GS(c, set_callbacks, &(TesseraCallbacks){sizeof(TesseraCallbacks), c, NULL, on_interrupt});
    const char *error = reset(c);
    if (error) free(c);
    else *instance = c;
    return error;
}

static const char *run_frame(void *instance, TesseraIo *io)
{
    Console *c = instance;
    c->host->api->vblank(c->host->gs);
    steer(&c->state, &io->pads[0]);
    for (int port = 0; port < 2; port++)
        io->pads[port].large_motor = io->pads[port].buttons & TESSERA_BUTTON_CROSS ? 255 : 0;
    draw(c);
    play(c, io->pads[0].buttons & TESSERA_BUTTON_CROSS, io);
    if (c->state.interrupts == 1) c->host->log(TESSERA_LOG_INFO, "the first FINISH has come");
    return take_error(c);
}

static size_t state_size(void *instance)
{
    (void)instance;
    return sizeof(State);
}

static const char *save_state(void *instance, void *data, size_t *bytes)
{
    memcpy(data, &((Console *)instance)->state, *bytes = sizeof(State));
    return NULL;
}

static const char *load_state(void *instance, const void *data, size_t bytes)
{
    State s;
    if (bytes != sizeof s) return "the state has the wrong size";
    memcpy(&s, data, sizeof s);
    if (s.version != 1) return "the state is from a newer release";
    bool sane = isfinite(s.yaw) && isfinite(s.pitch) && s.sound_owed >= 0 && s.sound_owed < 1;
    if (!sane) return "the state is damaged";
    ((Console *)instance)->state = s;
    return NULL;
}

const TesseraModule *tessera_module(uint32_t host_version)
{
    static const TesseraModule module = {
        .size = sizeof module, .version = TESSERA_HOST_VERSION,
        .name = "Example cube", .extensions = "elf", .sample_rate = RATE,
        .load = load, .unload = free, .run_frame = run_frame, .reset = reset,
        .state_size = state_size, .save_state = save_state, .load_state = load_state,
    };
    (void)host_version;
    return &module;
}
