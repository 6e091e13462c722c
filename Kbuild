# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/include -I$(src)/include/uapi

obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/drivers/core/Kbuild $(src)/drivers/hw/*/Kbuild))
ifeq ($(SOFTHCA_KUNIT),y)
subdir-ccflags-y += -DSOFTHCA_KUNIT
obj-m += kunit/
endif
ifeq ($(SOFTHCA_GUEST) $(SRCARCH),y x86)
obj-m += drivers/guest/
endif

include $(src)/drivers/compat/Kbuild.include
