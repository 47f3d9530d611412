// CLI11 is slow to compile, so no other file includes it.
#include "tools/tenon/command_line.h"

#include <iostream>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_join.h"
#include "runtime/bytecode/program_file.h"
#include "tenon/version.h"
#include "tools/tenon/flag_values.h"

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

// A flag whose value `parse` reads into `target`. If that is a vector, the flag may be repeated.
template <typename Target, typename Value>
CLI::Option* Add(CLI::App& app, const char* names, const char* value_name, Target& target,
                 absl::StatusOr<Value> (*parse)(const std::string&), const char* help) {
  constexpr bool kRepeats = std::is_same_v<Target, std::vector<Value>>;
  const CLI::callback_t store = [&target, names, parse](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      const absl::StatusOr<Value> value = parse(text);
      if (!value.ok()) throw CLI::ValidationError(names, std::string(value.status().message()));
      if constexpr (kRepeats) {
        target.push_back(*value);
      } else {
        target = *value;
      }
    }
    return true;
  };
  return app.add_option(names, store, help)
      ->type_name(value_name)
      ->multi_option_policy(kRepeats ? CLI::MultiOptionPolicy::TakeAll
                                     : CLI::MultiOptionPolicy::Throw);
}

// The help shows the flags that follow under `heading`.
void StartGroup(CLI::App& app, const char* heading) { app.option_defaults()->group(heading); }

void AddPluginFlag(CLI::App& app, std::vector<std::string>& plugins) {
  Add(app, "--plugin", "FILE.so", plugins, flag::InputPath, "Load custom ops from a library");
}

void AddModelFlags(CLI::App& app, ModelFlags& flags) {
  CompileOptions& compile = flags.compile;
  StartGroup(app, "Model");
  Add(app, "MODEL", "", flags.path, flag::InputPath,
      app.get_name() == "compile" ? "A SavedModel, frozen GraphDef or MLIR"
                                  : "A .tnb, or a SavedModel, frozen GraphDef or MLIR to compile")
      ->required();
  Add(app, "--function,--signature", "NAME", compile.function, flag::AnyText,
      "The function to compile or run");
  Add(app, "--tags", "A,B", compile.tags, flag::AnyText, "The tags of a SavedModel's meta graph")
      ->delimiter(',');
  Add(app, "--feed", "TENSOR", compile.feeds, flag::AnyText, "Make a tensor of the graph an input");
  Add(app, "--fetch", "TENSOR", compile.fetches, flag::AnyText,
      "Make a tensor of the graph an output");
  Add(app, "--section", "N", compile.section, flag::Count,
      "Take part N, from 0, of MLIR divided by // -----");
  Add(app, "-O", "LEVEL", compile.optimize, flag::OptimizationLevel,
      "-O0 compiles without optimizing");
  AddPluginFlag(app, flags.plugins);
}

CLI::Option* AddInputFlags(CLI::App& app, InputFlags& flags, const char* files_help) {
  Add(app, "--input", "NAME=VALUE", flags.assignments, flag::Assignment,
      "One input; VALUE is JSON or @FILE.npy");
  return Add(app, "--inputs", "FILE", flags.files, flag::InputPath, files_help);
}

void AddTraceFlag(CLI::App& app, std::string& path) {
  Add(app, "--trace", "FILE.json", path, flag::OutputPath,
      "Save one request's timeline, for Perfetto");
}

void AddRuntimeFlags(CLI::App& app, RuntimeFlags& flags) {
  StartGroup(app, "Limits");
  Add(app, "--threads", "N", flags.load.threads, flag::Count,
      "The most threads on a request (default: all)");
  Add(app, "--timeout", "SECONDS", flags.request.timeout, flag::Time,
      "Fail a request that takes longer");
  const auto add_size = [&app](const char* name, size_t& bytes, const char* description) {
    app.add_option(name, bytes, description)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
        ->transform([](const std::string& text) {  // The last transform runs first.
          // CLI11 would wrap a negative size around, and read a leading zero as octal.
          if (text == "0" || (text[0] >= '1' && text[0] <= '9')) return text;
          throw CLI::ValidationError("expected a size such as 512MiB, but got '" + text + "'");
        })
        ->type_name("SIZE");
  };
  add_size("--memory-limit", flags.load.memory_limit,
           "The most memory for weights and tensors, such as 512MiB");
  add_size("--request-memory-limit", flags.load.request_memory_limit,
           "The most memory for the tensors of one request");
  Add(app, "--max-call-depth", "N", flags.load.max_call_depth, flag::Count,
      "How deep calls may nest");
  Add(app, "--initializer-timeout", "SECONDS", flags.load.initializer_timeout, flag::Time,
      "Fail a load whose initializers take longer");

  BatchingFlags& batching = flags.batching;
  StartGroup(app, "Batching");
  Add(app, "--batching", "NAME=VALUE", batching.settings, flag::BatchingSetting,
      "Override an attribute of every BatchFunction");
  app.add_flag("--batch-whole", batching.whole,
               "Batch the function as a whole, if its rows are independent");
  app.add_flag("--assume-independent-rows", batching.assume_independent_rows,
               "Batch it anyway; if they are not, requests change each other's answers");
  app.add_flag("--no-batching", batching.off, "Make each BatchFunction a plain call")
      ->excludes("--batching", "--batch-whole");
  Add(app, "--priority", "normal|low", flags.request.priority, flag::Lane,
      "The lane of the batch queue");
}

void AddFlags(CLI::App& app, CompileCommand& command) {
  Add(app, "-o,--output", "FILE", command.output, flag::OutputPath, "The file to write");
  Add(app, "--emit", "tf|tf_mlrt", command.emit, flag::Stage,
      "Give MLIR in place of a .tnb; without -o, print it");
  AddModelFlags(app, command.model);
  app.parse_complete_callback([&command] {
    if (command.output.empty() && !command.emit) throw CLI::RequiredError("-o OUT.tnb or --emit");
  });
}

void AddFlags(CLI::App& app, RunCommand& command) {
  AddInputFlags(app, command.inputs, "A .npz, .npy or JSON request; - is standard input")
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  Add(app, "-o,--output", "FILE.npz", command.output, flag::NpzPath,
      "Save the outputs, in place of printing them");
  Add(app, "--expect", "FILE.npz", command.expect, flag::InputPath,
      "Fail unless the outputs match these");
  Add(app, "--tolerance", "T", command.tolerance, flag::Tolerance,
      "Floats may be off by T * (1 + |expected|) (default: 1e-4)")
      ->needs("--expect");
  app.add_flag("--check-numerics", command.check_numerics,
               "Fail at the first node that makes a NaN or an infinity");
  AddTraceFlag(app, command.trace);
  AddModelFlags(app, command.model);
  AddRuntimeFlags(app, command.runtime);
}

void AddLoadFlags(CLI::App& app, BenchCommand& command) {
  StartGroup(app, "Load");
  Add(app, "--seconds", "S", command.time, flag::Time,
      "How long to measure (default: 2, or 0.5 a step of --sweep and --tune)");
  Add(app, "--clients", "N", command.load, flag::ClientCount,
      "Threads that each wait for their answer (default: 1)");
  Add(app, "--inflight", "N", command.load, flag::InFlightCount,
      "Requests kept in flight by callbacks, with no client threads")
      ->excludes("--clients");
  Add(app, "--rate", "PER_SECOND", command.load, flag::RequestRate,
      "Poisson arrivals, timed from when each was due")
      ->excludes("--clients", "--inflight");
}

void AddSearchFlags(CLI::App& app, BenchCommand& command) {
  StartGroup(app, "Searching");
  app.add_flag("--sweep", command.sweep, "Raise the rate until the p99 target breaks")
      ->excludes("--clients", "--inflight", "--profile", "--trace", "--prometheus");
  app.add_flag("--tune", command.tune, "Find the best batching flags for the p99 target")
      ->excludes("--sweep", "--no-batching", "--profile", "--trace", "--prometheus");
  Add(app, "--p99", "TIME", command.p99_target, flag::TimeWithUnit,
      "The target of --sweep and --tune (default: 10ms)");
  Add(app, "--plot", "FILE.svg", command.plot, flag::OutputPath,
      "Draw their latency against throughput");
  app.parse_complete_callback([&app, &command] {
    for (const char* name : {"--p99", "--plot"}) {
      if (app.count(name) > 0 && !command.searches()) {
        throw CLI::RequiresError(name, "--sweep or --tune");
      }
    }
  });
}

void AddFlags(CLI::App& app, BenchCommand& command) {
  AddInputFlags(app, command.inputs, "A .npz, .npy or JSON request; several are taken in turn");
  app.add_flag("--json", command.json, "Print one JSON object");
  app.add_flag("--profile", command.profile, "Also print the time of each node and op");
  app.add_flag("--prometheus", command.prometheus,
               "Print only the batch statistics, as Prometheus text")
      ->excludes("--json", "--profile");
  AddTraceFlag(app, command.trace);
  AddLoadFlags(app, command);
  AddModelFlags(app, command.model);
  AddRuntimeFlags(app, command.runtime);
  AddSearchFlags(app, command);
}

void AddFlags(CLI::App& app, InspectCommand& command) { AddModelFlags(app, command.model); }

void AddFlags(CLI::App& app, OpsCommand& command) {
  app.add_flag("--markdown", command.markdown, "Print a page with a table");
  AddPluginFlag(app, command.plugins);
}

// A word that nothing took is the likely cause of any other complaint, so it comes first.
std::string ExplainUsage(const CLI::App* app, const CLI::Error& error) {
  if (!app->remaining().empty()) {
    return Cat("there is no command \"", app->remaining().front(), "\"\n\n", kExamples, "\n");
  }
  if (app->get_subcommands().empty()) return CLI::FailureMessage::simple(app, error);
  const CLI::App& command = *app->get_subcommands().front();
  std::vector<std::string> strays = command.remaining();
  std::erase(strays, "--");
  std::string fault = error.what();
  if (!strays.empty() && strays.front().starts_with('-')) {
    std::vector<std::string> flags;
    for (const CLI::Option* option : command.get_options()) {
      if (option->nonpositional()) flags.push_back(option->get_name());
    }
    fault = Cat("there is no flag ", strays.front(), "; there are ", absl::StrJoin(flags, ", "));
  } else if (!strays.empty()) {
    fault = Cat("\"", strays.front(), "\" needs a flag before it");
  }
  return Cat(fault, "\n\n", command.get_footer(), "\n\n`tenon ", command.get_name(),
             " --help` says what each flag does.\n");
}

}  // namespace

std::variant<Command, ExitStatus> ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("Runs TensorFlow models without TensorFlow.", "tenon");
  app.set_version_flag("--version",
                       Cat("tenon " TENON_VERSION " (.tnb format ", kFormatVersion, ")"));
  app.require_subcommand(0, 1);
  app.footer(kExamples);
  app.failure_message(ExplainUsage);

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
