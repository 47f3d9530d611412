// CLI11 is slow to compile, so no other file includes it.
#include "tools/tenon/command_line.h"

#include <cstdlib>
#include <iostream>
#include <limits>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "runtime/program_file.h"
#include "tenon/version.h"

namespace tenon {
namespace {

constexpr char kExamples[] = R"(Examples:
  tenon compile path/to/saved_model -o model.tnb
  tenon run model.tnb --input 'x=[[1, 2, 3, 4]]'
  tenon run model.tnb --inputs request.npz --output answer.npz
  tenon bench model.tnb
  tenon inspect model.tnb

`tenon COMMAND --help` lists a command's options.
The exit status is 0, 1 for a failure, or 2 for bad usage.)";

constexpr char kCompileExamples[] = R"(Examples:
  tenon compile path/to/saved_model -o model.tnb
  tenon compile frozen.pb --feed image --fetch logits -o model.tnb
  tenon compile model.mlir --function predict -o predict.tnb
  tenon compile model.mlir --emit=tf_mlrt)";

constexpr char kRunExamples[] = R"(Examples:
  tenon run model.tnb --inputs request.json
  tenon run model.tnb --inputs request.npz --output answer.npz
  tenon run model.tnb --inputs request.npz --expect answer.npz --tolerance 1e-5
  tenon run model.mlir --input 'words=["a", "b"]' --input image=@image.npy)";

constexpr char kBenchExamples[] = R"(Without inputs, it makes some up.

Examples:
  tenon bench model.tnb
  tenon bench model.tnb --inputs a.npz --inputs b.npz --threads 1 --seconds 10 --json
  tenon bench model.tnb --clients 64 --batching max_batch_size=32
  tenon bench model.tnb --sweep --p99 5ms --plot latency.svg
  tenon bench model.tnb --tune --p99 5ms
  tenon bench model.tnb --profile --trace trace.json)";

constexpr char kInspectExamples[] = R"(Examples:
  tenon inspect model.tnb
  tenon inspect model.mlir -O0)";

constexpr char kOpsExamples[] = R"(Examples:
  tenon ops | grep Segment)";

// A validator that accepts what `accepts` does, and otherwise says that it `expects` something.
CLI::Validator Expect(const std::string& expects, bool (*accepts)(const std::string&)) {
  return {[=](const std::string& text) {
            return accepts(text) ? "" : "expected " + expects + ", but got '" + text + "'";
          },
          ""};
}

CLI::Validator PositiveSeconds() {
  return Expect("a number of seconds above 0", [](const std::string& text) {
    const double seconds = std::strtod(text.c_str(), nullptr);
    return seconds > 0 && seconds < std::numeric_limits<double>::infinity();
  });
}

CLI::Validator Count() {
  return Expect("a whole number", [](const std::string& text) {
    // CLI11 would read a leading zero as octal.
    return text == "0" || (!text.empty() && text.front() >= '1' && text.front() <= '9');
  });
}

CLI::Validator Concurrency() {
  return Expect("a whole number from 1 to 65536", [](const std::string& text) {
    int count = 0;
    return absl::SimpleAtoi(text, &count) && text.front() != '0' && count >= 1 && count <= 65536;
  });
}

CLI::Validator RequestRate() {
  return Expect("a number above 0, and at most 1e9", [](const std::string& text) {
    const double rate = std::strtod(text.c_str(), nullptr);
    return rate > 0 && rate <= 1e9;
  });
}

// Zero unless `text` is a time with its unit.
absl::Duration ParseTime(const std::string& text) {
  const std::string plain =
      absl::StrReplaceAll(absl::AsciiStrToLower(text), {{" ", ""}, {"µ", "u"}});
  absl::Duration time;
  return absl::ParseDuration(plain, &time) ? time : absl::ZeroDuration();
}

CLI::Validator TimeWithUnit() {
  return Expect("a time with its unit, such as 5ms or 800us", [](const std::string& text) {
    return ParseTime(text) > absl::ZeroDuration() && ParseTime(text) < absl::InfiniteDuration();
  });
}

CLI::Validator FileName() {
  return Expect("a file name", [](const std::string& text) { return !text.empty(); });
}

void AddPluginFlag(CLI::App& app, std::vector<std::string>& plugins) {
  app.add_option("--plugin", plugins, "Load custom ops from a library")
      ->check(FileName())
      ->allow_extra_args(false)
      ->type_name("FILE.so");
}

void AddModelFlags(CLI::App& app, ModelFlags& flags) {
  app.add_option("MODEL", flags.path, "A .tnb, or a SavedModel, frozen GraphDef or MLIR to compile")
      ->required()
      ->type_name("");
  app.add_option("--function", flags.compile.function, "The function to compile or run")
      ->type_name("NAME");
  app.add_option("--tags", flags.compile.tags, "The tags of a SavedModel's meta graph")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  app.add_option("--feed", flags.compile.feeds, "Make a tensor of the graph an input")
      ->allow_extra_args(false)
      ->type_name("TENSOR");
  app.add_option("--fetch", flags.compile.fetches, "Make a tensor of the graph an output")
      ->allow_extra_args(false)
      ->type_name("TENSOR");
  app.add_option_function<int>(
         "--section", [&flags](int section) { flags.compile.section = section; },
         "Take part N, from 0, of MLIR divided by // -----")
      ->check(Count())
      ->type_name("N");
  app.add_option_function<int>(
         "-O", [&flags](int level) { flags.compile.optimize = level > 0; },
         "-O0 compiles without optimizing")
      ->check(Count())
      ->type_name("LEVEL");
  AddPluginFlag(app, flags.plugins);
}

CLI::Option* AddInputFlags(CLI::App& app, InputFlags& flags, const std::string& files_help) {
  app.add_option("--input", flags.assignments, "One input; VALUE is JSON or @FILE.npy")
      ->check(Expect("NAME=VALUE",
                     [](const std::string& text) { return text.find('=') != std::string::npos; }))
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  return app.add_option("--inputs", flags.files, files_help)
      ->allow_extra_args(false)
      ->type_name("FILE");
}

void AddBatchingFlags(CLI::App& app, RuntimeFlags& runtime) {
  BatchingFlags& flags = runtime.batching;
  const auto check_setting = [](const std::string& text) {
    return std::string(ParseBatchingSetting(text).status().message());
  };
  CLI::Option* settings =
      app.add_option("--batching", flags.settings, "Override an attribute of every BatchFunction")
          ->check(CLI::Validator(check_setting, ""))
          ->allow_extra_args(false)
          ->type_name("NAME=VALUE");
  CLI::Option* whole = app.add_flag("--batch-whole", flags.whole,
                                    "Batch the function as a whole, if its rows are independent");
  app.add_flag("--assume-independent-rows", flags.assume_independent_rows,
               "Batch it even if the compiler cannot show that they are");
  app.add_flag("--no-batching", flags.off, "Make each BatchFunction a plain call")
      ->excludes(settings, whole);
  app.add_option_function<std::string>(
         "--priority",
         [&runtime](const std::string& text) {
           runtime.request.priority = text == "low" ? Priority::kLow : Priority::kNormal;
         },
         "The lane of the batch queue")
      ->transform(CLI::IsMember({"normal", "low"}, CLI::ignore_case).description(""))
      ->type_name("normal|low");
}

CLI::Option* AddTraceFlag(CLI::App& app, std::string& path) {
  return app.add_option("--trace", path, "Save one request's timeline, for Perfetto")
      ->check(FileName())
      ->type_name("FILE.json");
}

void AddRuntimeFlags(CLI::App& app, RuntimeFlags& flags) {
  app.add_option("--threads", flags.load.threads, "The most threads on a request (default: all)")
      ->check(Count())
      ->type_name("N");
  app.add_option_function<double>(
         "--timeout", [&flags](double seconds) { flags.request.timeout = absl::Seconds(seconds); },
         "Fail a request that takes longer")
      ->check(PositiveSeconds())
      ->type_name("SECONDS");
  app.add_option("--memory-limit", flags.load.memory_limit,
                 "The most memory for weights and tensors, such as 512MiB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->transform(Count())  // The last transform runs first.
      ->type_name("SIZE");
  app.add_option("--max-call-depth", flags.load.max_call_depth, "How deep calls may nest")
      ->check(Count())
      ->type_name("N");
  app.add_option_function<double>(
         "--initializer-timeout",
         [&flags](double seconds) { flags.load.initializer_timeout = absl::Seconds(seconds); },
         "Fail a load whose initializers take longer")
      ->check(PositiveSeconds())
      ->type_name("SECONDS");
  AddBatchingFlags(app, flags);
}

void AddFlags(CLI::App& app, CompileCommand& command) {
  AddModelFlags(app, command.model);
  app.add_option("-o,--output", command.output, "The file to write")
      ->check(FileName())
      ->type_name("FILE");
  app.add_option_function<std::string>(
         "--emit",
         [&command](const std::string& stage) {
           command.emit = stage == "tf" ? MlirStage::kTf : MlirStage::kTfMlrt;
         },
         "Give MLIR in place of a .tnb; without -o, print it")
      ->check(Expect("tf or tf_mlrt",
                     [](const std::string& text) { return text == "tf" || text == "tf_mlrt"; }))
      ->type_name("tf|tf_mlrt");
  app.parse_complete_callback([&command] {
    if (command.output.empty() && !command.emit) throw CLI::RequiredError("-o or --emit");
  });
}

void AddFlags(CLI::App& app, RunCommand& command) {
  AddModelFlags(app, command.model);
  AddInputFlags(app, command.inputs, "A .npz, .npy or JSON request; - is standard input")
      ->expected(1)
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  app.add_option("-o,--output", command.output, "Save the outputs, in place of printing them")
      ->check(FileName())
      ->check(Expect("a .npz (JSON goes to standard output)",
                     [](const std::string& text) {
                       return !text.ends_with(".json") && !text.ends_with(".npy");
                     }))
      ->type_name("FILE.npz");
  CLI::Option* expect =
      app.add_option("--expect", command.expect, "Fail unless the outputs match these")
          ->check(FileName())
          ->type_name("FILE.npz");
  app.add_option("--tolerance", command.tolerance,
                 "Floats may be off by T * (1 + |expected|) (default: 1e-4)")
      ->check(Expect("a number of at least 0",
                     [](const std::string& text) {
                       double tolerance = 0;
                       return absl::SimpleAtod(text, &tolerance) && tolerance >= 0 &&
                              tolerance < std::numeric_limits<double>::infinity();
                     }))
      ->needs(expect)
      ->type_name("T");
  app.add_flag("--check-numerics", command.check_numerics,
               "Fail at the first node that makes a NaN or an infinity");
  AddRuntimeFlags(app, command.runtime);
  AddTraceFlag(app, command.trace);
}

void AddLoadFlags(CLI::App& app, std::optional<Load>& load) {
  CLI::Option* clients = app.add_option_function<int>(
                                "--clients", [&load](int count) { load = Clients{count}; },
                                "Threads that each wait for their answer (default: 1)")
                             ->check(Concurrency())
                             ->type_name("N");
  CLI::Option* in_flight = app.add_option_function<int>(
                                  "--inflight", [&load](int count) { load = InFlight{count}; },
                                  "Requests kept in flight by callbacks, with no client threads")
                               ->check(Concurrency())
                               ->excludes(clients)
                               ->type_name("N");
  app.add_option_function<double>(
         "--rate", [&load](double rate) { load = Rate{rate}; },
         "Poisson arrivals, timed from when each was due")
      ->check(RequestRate())
      ->excludes(clients, in_flight)
      ->type_name("PER_SECOND");
}

void AddSearchFlags(CLI::App& app, BenchCommand& command) {
  app.add_flag("--sweep", command.sweep, "Raise the rate until the p99 target breaks")
      ->excludes("--clients", "--inflight", "--profile", "--trace", "--prometheus");
  app.add_flag("--tune", command.tune, "Find the best batching flags for the p99 target")
      ->excludes("--sweep", "--no-batching", "--profile", "--trace", "--prometheus");
  const CLI::Option* target =
      app.add_option_function<std::string>(
             "--p99",
             [&command](const std::string& text) {
               command.p99_target = Microseconds(absl::ToDoubleMicroseconds(ParseTime(text)));
             },
             "The target of --sweep and --tune (default: 10ms)")
          ->check(TimeWithUnit())
          ->type_name("TIME");
  const CLI::Option* plot =
      app.add_option("--plot", command.plot, "Draw their latency against throughput")
          ->check(FileName())
          ->type_name("FILE.svg");
  app.parse_complete_callback([&command, target, plot] {
    for (const CLI::Option* option : {target, plot}) {
      if (option->count() > 0 && !command.searches()) {
        throw CLI::RequiresError(option->get_name(), "--sweep or --tune");
      }
    }
  });
}

void AddFlags(CLI::App& app, BenchCommand& command) {
  AddModelFlags(app, command.model);
  AddInputFlags(app, command.inputs, "A .npz, .npy or JSON request; several are taken in turn");
  AddRuntimeFlags(app, command.runtime);
  AddLoadFlags(app, command.load);
  app.add_option_function<double>(
         "--seconds", [&command](double seconds) { command.seconds = seconds; },
         "How long to measure (default: 2, or 0.5 a step of --sweep and --tune)")
      ->check(PositiveSeconds())
      ->type_name("S");
  app.add_flag_callback(
      "--json", [&command] { command.format = BenchCommand::Format::kJson; },
      "Print one JSON object");
  app.add_flag("--profile", command.profile, "Also print the time of each node and op");
  app.add_flag_callback(
         "--prometheus", [&command] { command.format = BenchCommand::Format::kPrometheus; },
         "Print only the batch statistics, as Prometheus text")
      ->excludes("--json", "--profile");
  AddTraceFlag(app, command.trace);
  AddSearchFlags(app, command);
}

void AddFlags(CLI::App& app, InspectCommand& command) { AddModelFlags(app, command.model); }

void AddFlags(CLI::App& app, OpsCommand& command) {
  app.add_flag("--markdown", command.markdown, "Print a page with a table");
  AddPluginFlag(app, command.plugins);
}

}  // namespace

std::variant<Command, ExitStatus> ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("Runs TensorFlow models without TensorFlow.", "tenon");
  app.set_version_flag("--version",
                       Cat("tenon " TENON_VERSION " (.tnb format ", kFormatVersion, ")"));
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  std::variant<Command, ExitStatus> result = ExitStatus::kBadUsage;
  const auto add = [&](auto& command, const char* name, const char* purpose, const char* examples) {
    CLI::App& subcommand = *app.add_subcommand(name, purpose)->footer(examples);
    AddFlags(subcommand, command);
    subcommand.final_callback([&] { result = command; });
  };
  CompileCommand compile;
  RunCommand run;
  BenchCommand bench;
  InspectCommand inspect;
  OpsCommand ops;
  add(compile, "compile", "Compile a model to a .tnb", kCompileExamples);
  add(run, "run", "Run a model once", kRunExamples);
  add(bench, "bench", "Measure a model's latency and throughput", kBenchExamples);
  add(inspect, "inspect", "Show a model's signatures, ops, weights and code", kInspectExamples);
  add(ops, "ops", "List the ops that Tenon runs", kOpsExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::kSuccess : ExitStatus::kBadUsage;
  }
  if (app.get_subcommands().empty()) std::cerr << app.help();
  return result;
}

}  // namespace tenon
