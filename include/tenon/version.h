// Tenon's version, for C and C++. The build reads it from here.
#ifndef TENON_VERSION_H_
#define TENON_VERSION_H_

#define TENON_VERSION "0.1.0"

#endif  // TENON_VERSION_H_
