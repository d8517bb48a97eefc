// cupost status, set, toggle and screenshot
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <functional>
#include <thread>

#include "common/spelling.hpp"
#include "layer/config/locations.hpp"
#include "layer/control/endpoints.hpp"
#include "layer/control/messages.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

using namespace std::chrono_literals;
using namespace control;

/// An application answers one client at a time, and a screenshot waits for a frame.
constexpr auto kPatience = 10s;

std::vector<Endpoint> endpoints_of(const std::string& target) {
  std::vector<Endpoint> endpoints = find_endpoints();
  // A process id as `ps` shows it means that one process, whatever the ids within containers are.
  const auto has_that_pid = [&](const Endpoint& endpoint) { return target == std::to_string(endpoint.pid); };
  if (std::ranges::any_of(endpoints, has_that_pid)) {
    std::erase_if(endpoints, std::not_fn(has_that_pid));
    return endpoints;
  }
  std::erase_if(endpoints, [&](const Endpoint& endpoint) {
    return !target.empty() && target != std::to_string(endpoint.inner_pid) && target != endpoint.executable &&
           fnmatch(target.c_str(), endpoint.executable.c_str(), FNM_CASEFOLD) != 0;
  });
  return endpoints;
}

std::string nobody(const std::string& target) {
  return formatted("no application of yours{} is running with cupost enabled and a config or chain set",
                   target.empty() ? "" : formatted(" that matches \"{}\"", target));
}

std::string title_of(const Endpoint& endpoint) {
  return formatted("{} (pid {})", endpoint.executable, endpoint.pid);
}

/// Calls use(endpoint, reply, channel) for each. One that fails is told, and keeps no other from its turn.
template <class Use>
int ask_each(const std::vector<Endpoint>& endpoints, const std::string& request, Use use) {
  int result = kDone;
  for (const Endpoint& endpoint : endpoints) {
    try {
      Channel channel = Channel::connect(endpoint, kPatience);
      channel.send(request);
      use(endpoint, parse_reply(channel.receive_line(kLongestReply)), channel);
    } catch (const Error& error) {
      for (const std::string& line : split(error.what(), '\n')) remark("{}: {}", title_of(endpoint), line);
      result = kFailed;
    }
  }
  return result;
}

std::string status_text(const Endpoint& endpoint, const Json& status) {
  std::vector<std::vector<std::string>> rows = {{"config", status["config"].text},
                                                {"chain", status["chain"].text}};
  for (const Json& device : status["devices"].children) {
    rows.push_back({"route", formatted("{} on {}", device["route"].text, device["name"].text)});
    rows.push_back({"frames", formatted("{} filtered, {} passed through", device["frames_filtered"].text,
                                        device["frames_passed"].text)});
    for (const Json& target : device["targets"].children) {
      rows.push_back(
          {"image", formatted("{}, {:.1f} fps", target["name"].text, target["frames_per_second"].number())});
      for (const Json& pass : target["passes"].children) {
        rows.push_back({"", formatted("{:9.1f} µs  {}", pass["microseconds"].number(), pass["name"].text)});
      }
      if (!target["problem"].text.empty()) rows.push_back({"", "unfiltered: " + target["problem"].text});
    }
  }
  rows.push_back({"last error", status["last_error"].text.empty() ? "none" : status["last_error"].text});
  return formatted("{}: {}\n{}", printable(title_of(endpoint)), status["enabled"].is_true() ? "on" : "off",
                   table(rows));
}

int show_status(const ControlOptions& options) {
  Json processes = Json::array();
  std::vector<std::string> texts;
  const std::vector<Endpoint> endpoints = endpoints_of(options.target);
  const int result = ask_each(
      endpoints, request_line(Request::status), [&](const Endpoint& endpoint, const Json& reply, Channel&) {
        Json& process = processes.children.emplace_back(
            Json::object({{"pid", {Json::Kind::number, std::to_string(endpoint.pid)}}}));
        process.children.insert(process.children.end(), reply.children.begin(), reply.children.end());
        texts.push_back(status_text(endpoint, reply));
      });
  if (options.json) {
    const Json all = Json::object({{"processes", processes}});
    print_text(options.watch ? all.compact() + '\n' : all.pretty());
  } else {
    const char* clear = isatty(STDOUT_FILENO) != 0 ? "\033[H\033[J" : "\n";
    print_text((options.watch ? clear : "") +
               (endpoints.empty() ? printable(nobody(options.target)) + '\n' : joined(texts, "\n")));
  }
  return endpoints.empty() && !options.target.empty() ? kFailed : result;
}

std::string time_stamp() {
  const time_t now = time(nullptr);
  tm local{};
  std::array<char, 32> text{};
  strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  return text.data();
}

/// A name that the user gave is theirs to replace; one made here replaces nothing.
std::string screenshot_stem(std::string output, const Endpoint& endpoint, bool is_one_of_several) {
  std::error_code told_by_writing;
  if (!output.empty() && !output.ends_with('/') && !std::filesystem::is_directory(output, told_by_writing)) {
    if (lowered(output).ends_with(".png")) output.resize(output.rfind('.'));
    return is_one_of_several ? formatted("{}-{}", output, endpoint.pid) : output;
  }
  if (!output.empty()) std::filesystem::create_directories(output, told_by_writing);
  const std::string name = formatted("{}-{}", endpoint.executable, time_stamp());
  const std::string first = output.empty() ? name : absolute_path("./" + name, output);
  std::string stem = first;
  for (int count = 2; exists(stem + "-before.png"); ++count) stem = formatted("{}-{}", first, count);
  return stem;
}

}  // namespace

int status(const ControlOptions& options) {
  while (options.watch) {
    show_status(options);
    std::this_thread::sleep_for(1s);
  }
  return show_status(options);
}

int set(std::vector<std::string> words) {
  std::string target;
  if (words.size() > 1 && words.back().find('=') == std::string::npos) {
    target = words.back();
    words.pop_back();
  }
  NewValues values{.folder = starting_folder()};
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) {
      throw UsageError(
          formatted("expected PATH=VALUE, such as grade.exposure=1, not \"{}\"", abridged(word)));
    }
    values.values.add(word.substr(0, equals), word.substr(equals + 1));
  }
  const std::string request = request_line(values);
  if (request.size() > kLongestRequest)
    fail("the values take more than the limit of {} bytes", kLongestRequest);
  const std::vector<Endpoint> endpoints = endpoints_of(target);
  if (endpoints.empty()) throw Error(nobody(target));
  return ask_each(endpoints, request, [&](const Endpoint& endpoint, const Json& reply, Channel&) {
    for (const Json& warning : reply["warnings"].children) remark("warning: {}", warning.text);
    std::vector<std::string> problems;
    for (const Json& problem : reply["problems"].children) problems.push_back(problem.text);
    if (!problems.empty())
      fail("the values are set, but an image could not take them: {}", joined(problems, "\n"));
    print("{}: {}", title_of(endpoint), joined(words, " "));
  });
}

int toggle(const ControlOptions& options) {
  const std::vector<Endpoint> endpoints = endpoints_of(options.target);
  if (endpoints.empty()) throw Error(nobody(options.target));
  const Request request = options.on ? Request::on : options.off ? Request::off : Request::toggle;
  return ask_each(endpoints, request_line(request),
                  [](const Endpoint& endpoint, const Json& reply, Channel&) {
                    print("{}: {}", title_of(endpoint), reply["enabled"].is_true() ? "on" : "off");
                  });
}

int screenshot(const ControlOptions& options) {
  const std::vector<Endpoint> endpoints = endpoints_of(options.target);
  if (endpoints.empty()) throw Error(nobody(options.target));
  return ask_each(endpoints, request_line(Request::screenshot),
                  [&](const Endpoint& endpoint, const Json& reply, Channel& channel) {
                    Screenshot pair = parse_screenshot_reply(reply);
                    for (Image* image : {&pair.before, &pair.after}) {
                      image->bytes.resize(image->row_bytes() * image->height);
                      channel.receive(image->bytes);
                    }
                    const std::string stem = screenshot_stem(options.output, endpoint, endpoints.size() > 1);
                    write_output(stem + "-before.png", encode_png(pair.before, stem));
                    write_output(stem + "-after.png", encode_png(pair.after, stem));
                    print("{0}-before.png\n{0}-after.png", stem);
                  });
}

}  // namespace cupost::cli
