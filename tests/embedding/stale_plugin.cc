// What TENON_PLUGIN makes, as another version's header would.
extern "C" const char* TenonPluginBuiltFor() { return "Tenon 0.0.0 with Abseil lts_20200225"; }
extern "C" void TenonPluginAddOps() { __builtin_trap(); }
