#pragma once

/// \file
/// All of Tandem but <tandem/loops.hpp>, whose names are oneTBB's too. Each of these can also be
/// included alone.

#include <tandem/allocate_in.hpp>
#include <tandem/array.hpp>
#include <tandem/atomic.hpp>
#include <tandem/block.hpp>
#include <tandem/callback.hpp>
#include <tandem/chooser.hpp>
#include <tandem/device.hpp>
#include <tandem/error.hpp>
#include <tandem/fifo.hpp>
#include <tandem/fixed_string.hpp>
#include <tandem/hash_map.hpp>
#include <tandem/heap.hpp>
#include <tandem/heap_view.hpp>
#include <tandem/interleave.hpp>
#include <tandem/link_costs.hpp>
#include <tandem/log.hpp>
#include <tandem/mechanisms.hpp>
#include <tandem/occupancy.hpp>
#include <tandem/open.hpp>
#include <tandem/ordered_map.hpp>
#include <tandem/parallel.hpp>
#include <tandem/peak.hpp>
#include <tandem/queue.hpp>
#include <tandem/region.hpp>
#include <tandem/signal.hpp>
#include <tandem/snapshot.hpp>
#include <tandem/stream.hpp>
#include <tandem/upload.hpp>
#include <tandem/version.hpp>
#include <tandem/visit.hpp>
#include <tandem/wave.hpp>
