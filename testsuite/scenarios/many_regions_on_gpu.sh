# A million region entries leak neither host nor device memory. Other programs must leave the GPU's memory alone.
#@ needs: gpu

accc -O2 -ta=nvidia -I "$SUPPORT/../../programs/support" "$SUPPORT/many_regions.c" -lm
ACC_DEVICE_TYPE=nvidia succeeds ./a.out 1000000
said '^1000000 regions'
