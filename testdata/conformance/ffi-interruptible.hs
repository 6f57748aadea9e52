{-# LANGUAGE InterruptibleFFI #-}
-- throwTo breaks an interruptible call out of its system call, but waits for a safe one.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Foreign.C
foreign import ccall interruptible "nap" napI :: CInt -> IO ()
foreign import ccall safe "nap" napS :: CInt -> IO ()
foreign import ccall unsafe "nap_state" napState :: IO CInt

trial :: String -> (IO () -> IO ThreadId) -> IO () -> IO ()
trial name fork call = do
  o <- newEmptyMVar
  t <- fork (try (call >> threadDelay 20000000) >>= putMVar o)
  let wait = napState >>= \s -> when (s /= 1) (yield >> wait)
  wait >> threadDelay 200000
  killThread t
  r <- takeMVar o
  s <- napState
  print (name, r :: Either AsyncException (), ["idle", "asleep", "slept fully", "EINTR"] !! fromIntegral s)

main :: IO ()
main = do
  trial "interruptible" forkIO (napI 20000)
  trial "interruptible, bound" forkOS (napI 20000)
  trial "interruptible, mask" forkIO (mask_ (napI 20000))
  trial "uninterruptibleMask" forkIO (uninterruptibleMask_ (napI 2000))
  trial "safe" forkIO (napS 2000)
