/* The release. The Makefile reads it from here. */
#pragma once

#define MARSIM_VERSION "0.3.0"
