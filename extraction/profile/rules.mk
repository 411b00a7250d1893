$(B)/extraction/profile/builtin.o: extraction/profile/builtin.json
