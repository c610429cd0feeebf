// From nothing to a picture, with no Vulkan in the host: draws a triangle and prints it as a PPM.
//   cc first_picture.c $(pkg-config --cflags --libs tessera) && ./a.out > triangle.ppm
#include <stdio.h>
#include <stdlib.h>
#include <tessera.h>

#define CHECK(call) if ((call) != TESSERA_OK) return fprintf(stderr, "%s\n", tessera_last_error()), 1

static const uint64_t packet[][2] = {
    {0x1000000000008009, 0xE},                // GIFtag: nine A+D writes
    {10 << 16, 0x4C},                         // FRAME_1: 640 pixels wide, at address 0
    {1ull << 32, 0x4E},                       // ZBUF_1: masked
    {639ull << 16 | 447ull << 48, 0x40},      // SCISSOR_1
    {3, 0x00},                                // PRIM: a triangle
    {0x2080FF, 0x01},                         // RGBAQ: orange
    {320 << 4 | 40 << 20, 0x05},              // XYZ2, three times
    {580 << 4 | 400 << 20, 0x05},
    {60 << 4 | 400 << 20, 0x05},
    {0, 0x61},                                // FINISH
};

int main(void)
{
    TesseraGs *gs;
    TesseraFrame frame = {.size = sizeof frame};
    CHECK(tessera_create(NULL, &gs));
    CHECK(tessera_set_video_mode(gs, true, 2, false));                      // SetGsCrt: NTSC
    CHECK(tessera_write_privileged(gs, 0x12000000, 8, 0xFF25));             // PMODE
    CHECK(tessera_write_privileged(gs, 0x12000070, 8, 10 << 9));            // DISPFB1
    CHECK(tessera_write_privileged(gs, 0x12000080, 8, 0x1BF9FF01832282));   // DISPLAY1: 640x448
    CHECK(tessera_transfer(gs, 3, packet, sizeof packet));
    CHECK(tessera_vsync(gs, NULL, &frame));

    size_t bytes = 4 * (size_t)frame.width * frame.height;
    uint8_t *pixels = malloc(bytes);
    CHECK(tessera_read_frame(gs, pixels, bytes));
    printf("P6 %u %u 255\n", frame.width, frame.height);
    for (size_t at = 0; at < bytes; at += 4) fwrite(pixels + at, 1, 3, stdout);
    free(pixels);
    return tessera_destroy(gs);
}
