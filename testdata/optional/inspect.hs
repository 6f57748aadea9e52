-- Thread lists and labels, provenance, stack snapshots, keepAlive#, narrow compare-and-swap and pools.
{-# LANGUAGE MagicHash, UnboxedTuples #-}
import Control.Concurrent
import Control.Monad
import Data.IORef
import Data.Maybe
import Foreign
import GHC.Conc
import GHC.Conc.Sync (threadLabel)
import GHC.Exts
import GHC.IO
import GHC.InfoProv
import GHC.Int
import GHC.Stack.CloneStack
import System.Mem
import System.Mem.Weak

data Leaf = Leaf Int

{-# NOINLINE nest #-}
nest :: Int -> IO a -> IO a
nest 0 act = act
nest n act = nest (n - 1) act >>= \r -> r <$ when (n < 0) (print n)

ours :: StackSnapshot -> IO Bool
ours snapshot = (>= 3000) . length . filter ((== "Main") . moduleName) <$> (performMajorGC >> decode snapshot)

swap16 :: IO [Int16]
swap16 = IO $ \s0 -> case newByteArray# 8# s0 of
  (# s1, a #) -> case casInt16Array# a 1# (intToInt16# -2#) (intToInt16# 7#) (writeInt16Array# a 1# (intToInt16# -2#) s1) of
    (# s2, first #) -> case casInt16Array# a 1# (intToInt16# -2#) (intToInt16# 9#) s2 of
      (# s3, second #) -> (# s3, [I16# first, I16# second] #)

main :: IO ()
main = do
  gate <- newEmptyMVar
  ready <- newEmptyMVar
  worker <- forkIO (nest 3000 (putMVar ready () >> takeMVar gate))
  takeMVar ready
  threadLabel worker >>= print
  labelThread worker "wörker"
  listThreads >>= mapM threadLabel >>= print . filter (== Just "wörker")
  whereFrom (Leaf 1) >>= print . fmap ipMod
  nest 3000 cloneMyStack >>= ours >>= print
  cloneThreadStack worker >>= ours >>= print
  putMVar gate ()
  ref <- newIORef ()
  weak <- mkWeakIORef ref (pure ())
  IO (\s -> keepAlive# ref s (unIO (performMajorGC >> isJust <$> deRefWeak weak))) >>= print
  swap16 >>= print
  withPool (\pool -> pooledNewArray pool [1 .. 5 :: Int] >>= peekArray 5) >>= print
