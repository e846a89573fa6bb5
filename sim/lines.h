// The host's end of a device's line, a clock of the device at a time. Define SPI_LINK for SPI.

#include <cstdint>
#include <deque>

#include "Vtop.h"

constexpr int kNoByte = -1;

inline void tick(Vtop& device) {
    device.clk = 0;
    device.eval();
    device.clk = 1;
    device.eval();
}

#ifdef SPI_LINK

constexpr bool kSpi = true;

// A controller in mode 0. It selects the device for as long as it has bytes to send.
class Line {
  public:
    std::deque<uint8_t> queue;

    static void rest(Vtop& device) {
        device.cs_n = 1;
        device.sck = 0;
    }

    bool quiet() const { return queue.empty(); }

    // Drives the pins for one clock, and returns the byte that came in as one went out.
    int drive(Vtop& device, double clocks_per_bit) {
        if (queue.empty()) {
            device.cs_n = !device.sck;
            device.sck = 0;
            clocks_ = 0;
            return kNoByte;
        }
        const int half_bit = static_cast<int>(2 * clocks_ / clocks_per_bit);
        if (half_bit % 2 && !device.sck) received_ = received_ << 1 | device.cipo;
        device.cs_n = 0;
        device.sck = half_bit % 2;
        device.copi = queue.front() >> (7 - half_bit / 2) & 1;
        if (++clocks_ < 8 * clocks_per_bit) return kNoByte;
        clocks_ -= 8 * clocks_per_bit;
        queue.pop_front();
        return received_;
    }

  private:
    double clocks_ = 0;  // into the byte at the front
    uint8_t received_ = 0;
};

#else

constexpr bool kSpi = false;

class Line {
  public:
    std::deque<uint8_t> queue;

    static void rest(Vtop& device) { device.rx = 1; }

    bool quiet() const { return queue.empty() && !receiving_; }

    // Drives the pins for one clock, and returns the byte whose stop bit is in it.
    int drive(Vtop& device, double clocks_per_bit) {
        device.rx = level(clocks_per_bit);
        return sample(device.tx, clocks_per_bit);
    }

  private:
    static constexpr int kStopBit = 9;

    bool level(double clocks_per_bit) {
        if (queue.empty()) {
            sent_clocks_ = 0;
            return true;
        }
        const unsigned frame = 1u << kStopBit | queue.front() << 1;
        const bool high = frame >> static_cast<int>(sent_clocks_ / clocks_per_bit) & 1;
        if (++sent_clocks_ >= (kStopBit + 1) * clocks_per_bit) {
            sent_clocks_ -= (kStopBit + 1) * clocks_per_bit;
            queue.pop_front();
        }
        return high;
    }

    int sample(bool high, double clocks_per_bit) {
        if (!receiving_) {
            if (high) return kNoByte;
            receiving_ = true;
            bit_ = frame_ = received_clocks_ = 0;
        }
        if (++received_clocks_ < (bit_ + 0.5) * clocks_per_bit) return kNoByte;
        frame_ |= high << bit_;
        if (bit_++ < kStopBit) return kNoByte;
        receiving_ = false;
        return high ? frame_ >> 1 & 0xFF : kNoByte;
    }

    double sent_clocks_ = 0;  // into the byte at the front
    bool receiving_ = false;
    int bit_ = 0, frame_ = 0, received_clocks_ = 0;
};

#endif
