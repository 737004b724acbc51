// Stops at `done` with the result of test() in r12.
        .text
        .global start, done
        .type   done, @function
start:  mov     #0x3900, r1
        call    #test
done:   jmp     done

        .section .reset,"a"
        .word   start
