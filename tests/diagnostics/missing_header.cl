#include "absent.h"
Absent nothing_more_is_reported;
