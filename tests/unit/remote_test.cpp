// A remote against what a killed server's stream may still do.
#include <gtest/gtest.h>
#include <sys/socket.h>

#include "cuda/filters/sharing/remote_exchange.hpp"
#include "cuda/filters/texel/arrays.hpp"

namespace cupost::sharing {
namespace {

class KilledServer : public testing::Test {
 protected:
  /// Three frames wait for it, and it is done with the first.
  void SetUp() override {
    ring.signals = &signals;
    ring.layout.buffers = 1;
    ring.settings.timeout = std::chrono::minutes(1);
    exchange.add(ring);
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()), 0);
    UniqueFd server(ends[1]);
    exchange.add_peer(UniqueFd(ends[0]));
    for (uint32_t& ticket : tickets) ticket = exchange.offer(ring, {}, {}).value().number;
    signals.committed = signals.done = tickets[0];
    server = {};
    exchange.advance();
  }

  /// As the layer's stream does past a gate. True if it takes the result.
  bool pass(uint32_t ticket) {
    const auto at = [](const auto& word) { return reinterpret_cast<Address>(&word); };
    Address chosen = 0;
    texel::ChooseResult{at(signals.committed),
                        at(signals.voided),
                        at(signals.lost),
                        at(signals.passed),
                        ticket,
                        1,
                        512,
                        512,
                        at(chosen)}
        .run(0, 0);
    return chosen != 0;
  }

  RemoteSignals signals{};
  RemoteRing ring;
  RemoteExchange exchange;
  std::array<uint32_t, 3> tickets{};
};

TEST_F(KilledServer, CannotShutTheGateAgain) {
  EXPECT_EQ(signals.gate, tickets[2]);
  signals.gate = tickets[0];
  EXPECT_TRUE(exchange.busy_since());
  exchange.advance();
  EXPECT_EQ(signals.gate, tickets[2]);
  pass(tickets[2]);
  exchange.advance();
  EXPECT_FALSE(exchange.busy_since());
}

TEST_F(KilledServer, CountsOnlyWithWhatItHadDone) {
  EXPECT_TRUE(pass(tickets[0]));
  signals.committed = tickets[1];
  EXPECT_FALSE(pass(tickets[1]));
}

}  // namespace
}  // namespace cupost::sharing
