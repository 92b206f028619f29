# The commands need nothing beside them, and many can fill an empty cache at once.
#@ needs: make

mkdir temporary
export ACCC_CACHE=$PWD/cache TMPDIR=$PWD/temporary
umask 0
echo 'program%: ; accf90 -ta=host $(SUPPORT)/scale.f90 -o $@ && ./$@' >Makefile
make -j16 program{1..16}
[[ -z $(find temporary -mindepth 1) && -z $(find cache -maxdepth 1 -perm /077) ]] || fail 'a file is left, or is not private'
[[ $(find cache -name openacc.mod | wc -l) == 1 ]]

# A cleaner of old files may take some of an entry.
rm cache/*/openacc.{h,mod}
accc -ta=host -c "$SUPPORT/scale.c" "$SUPPORT/scale.f90"
ls cache/*/openacc.{h,mod}

# Make's rules outlive the cache.
cp "$SUPPORT/scale.c" .
accc -ta=host -MD -c scale.c
rm -r cache/*
make -f scale.d scale.o CC=accc

# What others can write is not linked into a program.
chmod 777 cache
succeeds env XDG_CACHE_HOME="$PWD/home" accc -print-link-flags
said /home/accc/
