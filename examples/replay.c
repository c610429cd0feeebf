// A host with a Vulkan device of its own, which it lends to Tessera. GS dumps stand in for the console.
//   cc -O2 replay.c -o replay $(pkg-config --cflags --libs tessera vulkan)
//   replay [KEY=VALUE]... [--out PREFIX] [--seconds S] DUMP...
// --out writes PREFIX.memory, .fifo and .frames, whose SHA-256 sums `tessera replay --hash` prints.
// --seconds times each dump by the method of `tessera bench`, whose scanout is deinterlace=off.
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera.h>
#include <time.h>
#include <vulkan/vulkan.h>

// As many frames as Tessera keeps in flight.
#define LAP_FRAMES 3
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(call) ((call) == TESSERA_OK ? (void)0 : die(tessera_last_error()))
#define VK(call) ((call) >= VK_SUCCESS ? (void)0 : die(#call " failed"))

static void die(const char *message)
{
    fprintf(stderr, "replay: %s\n", message);
    exit(1);
}

static void *resize(void *memory, size_t bytes)
{
    memory = realloc(memory, bytes ? bytes : 1);
    if (!memory) die("out of memory");
    return memory;
}

// ---- The host's device

// An emulator's video thread would hold this around its own submissions.
static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static void lock(void *mutex) { pthread_mutex_lock(mutex); }
static void unlock(void *mutex) { pthread_mutex_unlock(mutex); }

static TesseraVulkan open_device(void)
{
    TesseraVulkan vk = {.size = sizeof vk, .get_instance_proc_addr = vkGetInstanceProcAddr,
                        .lock_queue = lock, .unlock_queue = unlock, .user = &queue_mutex};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = TESSERA_VULKAN_API_VERSION};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    VK(vkCreateInstance(&instance, NULL, &vk.instance));

    // The first discrete GPU, or else the first of any kind.
    VkPhysicalDevice gpus[16];
    uint32_t count = COUNT(gpus);
    VK(vkEnumeratePhysicalDevices(vk.instance, &count, gpus));
    if (!count) die("there is no Vulkan device");
    vk.physical_device = gpus[0];
    while (count--) {
        VkPhysicalDeviceProperties gpu;
        vkGetPhysicalDeviceProperties(gpus[count], &gpu);
        if (gpu.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) vk.physical_device = gpus[count];
    }

    TesseraRequirements needs = {.size = sizeof needs};
    CHECK(tessera_get_requirements(&vk, &needs));
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = needs.queue_family, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = needs.extension_count,
                                 .ppEnabledExtensionNames = needs.extensions,
                                 .pEnabledFeatures = needs.features};
    VK(vkCreateDevice(vk.physical_device, &device, NULL, &vk.device));
    vk.queue_family = needs.queue_family;
    vkGetDeviceQueue(vk.device, vk.queue_family, 0, &vk.queue);
    return vk;
}

// Uses the frame's image on the shared queue, as presenting it would: here it is copied to `pixels`.
static void copy_frame(const TesseraVulkan *vk, const TesseraFrame *frame, uint8_t *pixels)
{
    VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = 4ull * frame->width * frame->height,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offered;
    VK(vkCreateBuffer(vk->device, &buffer_info, NULL, &buffer));
    vkGetBufferMemoryRequirements(vk->device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(vk->physical_device, &offered);
    // Vulkan promises every buffer a type that is coherent with the host.
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           !(offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        type++;
    VkMemoryAllocateInfo memory_info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type};
    VkDeviceMemory memory;
    VK(vkAllocateMemory(vk->device, &memory_info, NULL, &memory));
    VK(vkBindBufferMemory(vk->device, buffer, memory, 0));

    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .queueFamilyIndex = vk->queue_family};
    VkCommandBufferAllocateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {frame->width, frame->height, 1}};
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    VkCommandBuffer commands;
    VK(vkCreateCommandPool(vk->device, &pool_info, NULL, &pool.commandPool));
    VK(vkAllocateCommandBuffers(vk->device, &pool, &commands));
    VK(vkBeginCommandBuffer(commands, &begin));
    vkCmdCopyImageToBuffer(commands, frame->image, frame->layout, buffer, 1, &region);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, NULL, 0, NULL);
    VK(vkEndCommandBuffer(commands));

    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    lock(&queue_mutex);
    VK(vkQueueSubmit(vk->queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(vk->queue));
    unlock(&queue_mutex);
    void *mapped;
    VK(vkMapMemory(vk->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    memcpy(pixels, mapped, buffer_info.size);
    vkDestroyCommandPool(vk->device, pool.commandPool, NULL);
    vkDestroyBuffer(vk->device, buffer, NULL);
    vkFreeMemory(vk->device, memory, NULL);
}

// ---- Playing

typedef struct {
    const TesseraVulkan *vk;
    TesseraGs *gs;
    TesseraDump *dump;
    FILE *fifo, *frames;
    uint8_t *scratch;
    size_t scratch_bytes;
    // The packets and, end to end, their data, for the timed loops.
    TesseraPacket *packets;
    uint8_t *data;
    size_t packet_count, packet_room, data_bytes, data_room, vsyncs;
} Player;

static uint8_t *scratch(Player *p, size_t bytes)
{
    if (bytes > p->scratch_bytes) p->scratch = resize(p->scratch, p->scratch_bytes = bytes);
    return p->scratch;
}

static void show(Player *p)
{
    TesseraFrame frame = {.size = sizeof frame};
    CHECK(tessera_vsync(p->gs, NULL, &frame));
    if (!p->frames) return;
    size_t count = (size_t)frame.width * frame.height;
    uint8_t *pixels = scratch(p, 4 * count);
    copy_frame(p->vk, &frame, pixels);
    for (size_t i = 0; i < count; i++) memmove(pixels + 3 * i, pixels + 4 * i, 3);
    fwrite((uint32_t[]){frame.width, frame.height}, 4, 2, p->frames);
    fwrite(pixels, 3, count, p->frames);
}

static void play(Player *p, const TesseraPacket *packet, const void *data)
{
    switch (packet->kind) {
    case TESSERA_PACKET_TRANSFER:
        CHECK(tessera_transfer(p->gs, packet->path, data, packet->bytes));
        if (packet->path == 0) CHECK(tessera_abandon_tag(p->gs, 0));
        break;
    case TESSERA_PACKET_READ_FIFO:
        CHECK(tessera_read_fifo(p->gs, scratch(p, packet->bytes), packet->bytes));
        if (p->fifo) fwrite(p->scratch, 1, packet->bytes, p->fifo);
        break;
    case TESSERA_PACKET_PRIVILEGED:
        CHECK(tessera_set_privileged_block(p->gs, data, packet->bytes));
        break;
    case TESSERA_PACKET_VSYNC:
        show(p);
        break;
    }
}

static void keep(Player *p, const TesseraPacket *packet)
{
    if (p->packet_count == p->packet_room)
        p->packets = resize(p->packets, (p->packet_room = 2 * p->packet_room + 64) * sizeof *packet);
    p->packets[p->packet_count++] = *packet;
    p->vsyncs += packet->kind == TESSERA_PACKET_VSYNC;
    if (!packet->data) return;
    if (p->data_bytes + packet->bytes >= p->data_room)
        p->data = resize(p->data, p->data_room = 2 * (p->data_bytes + packet->bytes));
    memcpy(p->data + p->data_bytes, packet->data, packet->bytes);
    p->data_bytes += packet->bytes;
}

// ---- Timing

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The median milliseconds a frame over at least `least` laps and `seconds`. A lap has enough frames
// that the GPU holds it back.
static double laps(Player *p, size_t least, double seconds)
{
    size_t loops = (LAP_FRAMES + p->vsyncs - 1) / p->vsyncs, count = 0;
    double *times = NULL;
    for (double began = now(); count < least || now() - began < seconds; count++) {
        times = resize(times, (count + 1) * sizeof *times);
        double start = now();
        for (size_t loop = 0; loop < loops; loop++) {
            CHECK(tessera_dump_load(p->dump, p->gs, false));
            const uint8_t *data = p->data;
            for (const TesseraPacket *packet = p->packets; packet < p->packets + p->packet_count; packet++) {
                play(p, packet, data);
                if (packet->data) data += packet->bytes;
            }
        }
        times[count] = (now() - start) * 1e3 / (loops * p->vsyncs);
    }
    qsort(times, count, sizeof *times, ascending);
    double median = (times[count / 2] + times[(count - 1) / 2]) / 2;
    free(times);
    return median;
}

// ---- The program

static FILE *create(const char *prefix, const char *suffix)
{
    char *path = resize(NULL, strlen(prefix) + strlen(suffix) + 1);
    FILE *file = fopen(strcat(strcpy(path, prefix), suffix), "wb");
    if (!file) perror(path), exit(1);
    free(path);
    return file;
}

static void finish(FILE **file)
{
    if (ferror(*file) | fclose(*file)) die("cannot write the results");
    *file = NULL;
}

static void replay(const TesseraCreateInfo *info, const char *path, const char *out, double seconds)
{
    Player p = {.vk = info->vulkan};
    CHECK(tessera_dump_open(path, &p.dump));
    CHECK(tessera_create(info, &p.gs));
    CHECK(tessera_dump_load(p.dump, p.gs, true));
    if (out) p.fifo = create(out, ".fifo"), p.frames = create(out, ".frames");
    for (TesseraPacket packet = {.size = sizeof packet};;) {
        CHECK(tessera_dump_next(p.dump, p.gs, &packet));
        if (packet.kind == TESSERA_PACKET_END) break;
        play(&p, &packet, packet.data);
        if (seconds > 0) keep(&p, &packet);
    }
    if (out) {
        FILE *memory = create(out, ".memory");
        CHECK(tessera_read_memory(p.gs, 0, scratch(&p, TESSERA_MEMORY_BYTES), TESSERA_MEMORY_BYTES));
        fwrite(p.scratch, 1, TESSERA_MEMORY_BYTES, memory);
        finish(&memory), finish(&p.fifo), finish(&p.frames);
    }
    if (seconds > 0) {
        if (!p.vsyncs) die("the dump has no frame to time");
        laps(&p, 3, 0.1);
        printf("%.4f\t%s\n", laps(&p, 5, seconds), path);
    }
    CHECK(tessera_destroy(p.gs));
    tessera_dump_close(p.dump);
    free(p.scratch), free(p.packets), free(p.data);
}

static void print_log(void *user, TesseraLogLevel level, const char *text)
{
    fprintf(user, "replay: %s: %s\n", level == TESSERA_LOG_ERROR ? "error" : "warning", text);
}

int main(int argc, char **argv)
{
    const char *options[32] = {0}, *out = NULL;
    double seconds = 0;
    int at = 1;
    for (size_t count = 0; at + 1 < argc; at++) {
        if (!strcmp(argv[at], "--out")) out = argv[++at];
        else if (!strcmp(argv[at], "--seconds")) seconds = atof(argv[++at]);
        else if (strchr(argv[at], '=') && count + 1 < COUNT(options)) options[count++] = argv[at];
        else break;
    }
    if (at >= argc || (out && at + 1 != argc))
        die("usage: replay [KEY=VALUE]... [--seconds S] (DUMP... | --out PREFIX DUMP)");

    CHECK(tessera_set_log(print_log, stderr, TESSERA_LOG_WARNING));
    TesseraVulkan vk = open_device();
    TesseraCreateInfo info = {.size = sizeof info, .vulkan = &vk, .options = options};
    for (; at < argc; at++) replay(&info, argv[at], out, seconds);
    vkDestroyDevice(vk.device, NULL);
    vkDestroyInstance(vk.instance, NULL);
    return 0;
}
